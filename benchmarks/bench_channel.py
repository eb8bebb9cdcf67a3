"""The channel beside GNU Radio's dynamic_channel_model, in processor time."""

import time

import numpy as np
from gnuradio import amcdef, blocks, channels, gr
from gnuradio.amcdef.signals.channel import ChannelModel
from timing import header, row


def block_rate(block: object, count: int) -> float:
    """Samples per second of processor time, over all threads."""
    graph, size = gr.top_block(), gr.sizeof_gr_complex
    graph.connect(blocks.null_source(size), blocks.head(size, count), block, blocks.null_sink(size))
    start = time.process_time()
    graph.run()
    return count / (time.process_time() - start)


def main() -> None:
    paths = [0.0, 0.9, 1.7], [1, 0.8, 0.3]
    oracle = channels.dynamic_channel_model(
        200e3, 0.01, 50, 0.01, 500, 8, 1, True, 4, *paths, 8, 0.1, 1
    )
    rates = {"`dynamic_channel_model`": block_rate(oracle, 4_000_000)}
    rates["`rml_channel` block"] = block_rate(amcdef.rml_channel(20), 100_000_000)

    channel = ChannelModel().draw(np.random.default_rng(0), np.zeros(1), 0.1).channel(0)
    samples, start = np.ones(1 << 15, np.complex64), time.process_time()
    made = sum(len(channel.process(samples)) for _ in range(3000))
    rates["The kernel alone"] = made / (time.process_time() - start)
    start = time.process_time()
    made = sum(amcdef.simulate(name, 20_000).size for name in amcdef.MODULATIONS)
    rates["`simulate`, with the modulators"] = made / (time.process_time() - start)

    header("Work", "MS/s on a core", "× GNU Radio")
    for name, rate in rates.items():
        row(name, f"{rate / 1e6:.1f}", f"{rate / rates['`dynamic_channel_model`']:.1f}")
