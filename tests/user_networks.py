"""Networks as users write them, with no regard for this project's conventions."""

import torch
from torch import nn
from torch.nn import functional


class Convolutional(nn.Module):
    """Takes (N, 1, 2, L) and gives probabilities."""

    def __init__(self, classes, channels=12):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, channels, (2, 7), padding=(0, 3)),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            nn.MaxPool2d((1, 2)),
            nn.Conv2d(channels, 2 * channels, (1, 5), padding="same"),
            nn.LeakyReLU(),
            nn.Dropout(0.1),
            nn.AdaptiveAvgPool2d(1),
        )
        self.out = nn.Linear(2 * channels, classes)

    def forward(self, x):
        x = self.layers(x)
        return functional.softmax(self.out(x.view(x.size(0), -1)), dim=1)


class Recurrent(nn.Module):
    """Takes (N, L, 2), and gives log-probabilities and its state."""

    def __init__(self, classes):
        super().__init__()
        self.lstm = nn.LSTM(2, 8, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(16, 8, batch_first=True)
        self.out = nn.Linear(8, classes)

    def forward(self, x):
        states, last = self.gru(self.lstm(x)[0])
        return functional.log_softmax(self.out(states[:, -1]), dim=-1), last


class Attending(nn.Module):
    """Takes (N, 2, L) and gives logits."""

    def __init__(self, classes):
        super().__init__()
        self.embed = nn.Conv1d(2, 16, 4, stride=4)
        self.encoder = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True, activation="gelu")
        self.out = nn.Linear(16, classes)

    def forward(self, x):
        tokens = self.embed(x * torch.tensor([[1.0], [0.5]])).permute(0, 2, 1)
        tokens += torch.sin(torch.arange(tokens.shape[1], device=x.device).float())[:, None]
        return self.out(self.encoder(tokens).mean(1))


class Flat(nn.Module):
    """Takes (N, 2 L), or any other layout, and gives logits."""

    def __init__(self, classes, length=32, after=lambda logits: logits):
        super().__init__()
        self.out, self.after = nn.Linear(2 * length, classes), after

    def forward(self, x):
        return self.after(self.out(x.flatten(1)))
