// Arrays in, arrays out. Every size is checked here, and the GIL is released for the work.
#include "bindings.h"

#include "channel.h"
#include "frames.h"
#include "smoother.h"

#include <pybind11/complex.h>

using namespace amcdef;

namespace {

// Runs `fill` without the GIL, and hands its vector to NumPy without a copy.
template <typename T, typename Fill>
py::array_t<T> collect(Fill fill)
{
    auto values = std::make_unique<std::vector<T>>();
    {
        py::gil_scoped_release unlocked;
        fill(*values);
    }
    const py::capsule owner(values.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
    const auto* kept = values.release();
    return py::array_t<T>(py::ssize_t(kept->size()), kept->data(), owner);
}

ChannelSettings make_settings(std::pair<double, double> clock,
                              std::pair<double, double> carrier,
                              std::vector<std::array<double, TAPS>> path_taps,
                              int sinusoids_per_path,
                              std::vector<double> level_for)
{
    require(clock.second >= 0 && clock.second <= 0.01 && std::isfinite(clock.first),
            "the clock offset limit must be from 0 to 1% of the sample rate");
    require(carrier.second >= 0 && carrier.second <= 0.5 && std::isfinite(carrier.first),
            "the carrier offset limit must be from 0 to half the sample rate");
    require(!path_taps.empty() && sinusoids_per_path > 0, "the channel needs a path");
    require(level_for.empty() || level_for.size() == TAPS, "level_for needs a value per tap");
    return { { clock.first, clock.second },
             { carrier.first, carrier.second },
             { path_taps, sinusoids_per_path, level_for } };
}

// The starting states of several channels with the same settings.
struct Draws {
    ChannelSettings settings;
    Array<double> starts, sinusoids;
    Array<uint64_t> seeds;

    size_t per_channel() const
    {
        return settings.paths.taps.size() * settings.paths.sinusoids_per_path;
    }
    const ChannelStart& start(size_t row) const
    {
        return reinterpret_cast<const ChannelStart*>(starts.data())[row];
    }
    Channel channel(size_t row) const
    {
        const auto* all = reinterpret_cast<const Sinusoid*>(sinusoids.data());
        return { settings, start(row), all + row * per_channel(), seeds.data()[row] };
    }
};

Draws make_draws(ChannelSettings settings,
                 Array<double> starts,
                 Array<double> sinusoids,
                 Array<uint64_t> seeds)
{
    const Draws draws{ settings, starts, sinusoids, seeds };
    const size_t count = seeds.size();
    require(size_t(starts.nbytes()) == count * sizeof(ChannelStart) &&
                size_t(sinusoids.nbytes()) == count * draws.per_channel() * sizeof(Sinusoid),
            "starts, sinusoids and seeds must describe the same channels");
    for (size_t row = 0; row < count; ++row) {
        const ChannelStart& start = draws.start(row);
        require(std::abs(start.clock_offset) <= settings.clock.limit && start.delay >= 0 &&
                    start.delay < 1,
                "a channel starts outside its clock limits");
    }
    return draws;
}

py::array pass_bursts(const Draws& draws, const Array<Sample>& bursts, size_t skip, size_t length)
{
    require(bursts.ndim() == 2 && bursts.shape(0) == draws.seeds.size(),
            "give one burst per channel");
    const size_t count = bursts.shape(0), width = bursts.shape(1);
    require(skip <= width && length <= width, "the bursts are too short");
    return collect<Sample>([&](auto& frames) {
               frames.reserve(count * length);
               std::vector<Sample> out;
               for (size_t row = 0; row < count; ++row, out.clear()) {
                   draws.channel(row).process(bursts.data() + row * width, width, out);
                   require(out.size() >= skip + length, "the bursts are too short");
                   frames.insert(frames.end(), out.begin() + skip, out.begin() + skip + length);
               }
           })
        .reshape({ count, length });
}

py::array frame_powers(const Array<Sample>& frames)
{
    require(frames.ndim() == 2, "frames must have the shape (N, L)");
    const size_t count = frames.shape(0), length = frames.shape(1);
    return collect<double>([&](auto& powers) {
        for (size_t row = 0; row < count; ++row)
            powers.push_back(frame_power(frames.data() + row * length, length));
    });
}

template <typename Work>
void each_row(const py::array& values, Work work)
{
    const size_t count = values.shape(0);
    const Unlocked unless_brief(values.size());
    for (size_t row = 0; row < count; ++row)
        work(row);
}

py::tuple unit_planes(const Array<Sample>& frames, bool constant_is_silent)
{
    require(frames.ndim() == 2, "frames must have the shape (N, L)");
    const size_t count = frames.shape(0), length = frames.shape(1);
    py::array_t<float> planes({ count, size_t(2), length });
    py::array_t<double> powers(frames.shape(0));
    each_row(frames, [&, out = planes.mutable_data(), power = powers.mutable_data()](size_t row) {
        const Sample* frame = frames.data() + row * length;
        power[row] = to_unit_planes(frame, length, out + 2 * row * length);
        if (constant_is_silent && std::isfinite(power[row]) && is_constant(frame, length))
            power[row] = 0;
    });
    return py::make_tuple(planes, powers);
}

py::array probabilities(const Array<float>& logits, const Array<double>& powers)
{
    require(logits.ndim() == 2 && logits.shape(1) > 0 && logits.shape(0) == powers.size(),
            "give a row of logits and a power for each frame");
    const size_t classes = logits.shape(1);
    py::array_t<float> result({ logits.shape(0), logits.shape(1) });
    each_row(logits, [&, out = result.mutable_data()](size_t row) {
        const size_t first = row * classes;
        to_probabilities(logits.data() + first, classes, powers.data()[row], out + first);
    });
    return result;
}

} // namespace

PYBIND11_MODULE(_core, module)
{
    bind_engine(module);
    bind_tuning(module);
    module.attr("TAPS") = TAPS;
    module.def("frame_powers", frame_powers);
    module.def(
        "unit_planes", unit_planes, py::arg("frames"), py::arg("constant_is_silent") = false);
    module.def("probabilities", probabilities);

    py::class_<ChannelSettings>(module, "ChannelSettings").def(py::init(&make_settings));

    py::class_<Channel>(module, "Channel")
        .def_readwrite("noise_amplitude", &Channel::noise_amplitude)
        .def("process", [](Channel& self, const Array<Sample>& samples) {
            return collect<Sample>([&](auto& out) {
                out.reserve(samples.size() + samples.size() / 64 + 1);
                self.process(samples.data(), samples.size(), out);
            });
        });

    py::class_<Draws>(module, "Draws")
        .def(py::init(&make_draws))
        .def("pass_bursts", pass_bursts)
        .def("channel", [](const Draws& self, size_t row) {
            require(row < size_t(self.seeds.size()), "no such channel");
            return self.channel(row);
        });

    py::class_<Smoother>(module, "Smoother")
        .def(py::init([](size_t states, double penalty, size_t lag) {
            require(states > 0 && lag > 0, "states and lag must be positive");
            return Smoother(states, penalty, lag);
        }))
        .def("push",
             [](Smoother& self, const Array<float>& evidence) {
                 require(evidence.ndim() == 2 && size_t(evidence.shape(1)) == self.states(),
                         "evidence must have one column per state");
                 return collect<int32_t>(
                     [&](auto& labels) { self.push(evidence.data(), evidence.shape(0), labels); });
             })
        .def("flush", [](Smoother& self) {
            return collect<int32_t>([&](auto& labels) { self.flush(labels); });
        });
}
