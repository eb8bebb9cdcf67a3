// The int8 engine: layers in, and an object that maps planes to logits out.
#include "bindings.h"
#include "engine/kernels.h"

namespace amcdef {

namespace {

using Layers = std::vector<std::pair<Array<float>, Array<float>>>;

const Kernels& kernels_named(const std::string& name)
{
    for (const Kernels* kernels : usable_kernels())
        if (name == kernels->name)
            return *kernels;
    throw py::value_error("this processor cannot run the kernels " + name);
}

std::vector<Weights> copied(const Layers& layers)
{
    std::vector<Weights> result;
    for (const auto& [matrix, bias] : layers) {
        require(matrix.ndim() == 2 && bias.ndim() == 1, "a layer is a matrix and a vector");
        result.push_back({ size_t(matrix.shape(0)),
                           size_t(matrix.shape(1)),
                           { matrix.data(), matrix.data() + matrix.size() },
                           { bias.data(), bias.data() + bias.size() } });
    }
    return result;
}

size_t frames_in(const Array<float>& planes, size_t length)
{
    require(planes.ndim() == 3 && planes.shape(1) == 2 && size_t(planes.shape(2)) == length,
            "planes must have the shape (N, 2, the network's frame length)");
    return planes.shape(0);
}

template <typename Network>
py::array logits(const Network& network, Forward<Network> run, const Array<float>& planes)
{
    const size_t count = frames_in(planes, network.length);
    py::array_t<float> result({ count, network.outputs });
    float* out = result.mutable_data();
    {
        py::gil_scoped_release unlocked;
        run(network, planes.data(), count, out);
    }
    return result;
}

// Neither of these two ever changes, so any number of threads may call one at once.
template <typename Network>
struct Engine {
    Network network;
    Forward<Network> forward;

    py::array call(const Array<float>& planes) const { return logits(network, forward, planes); }
};

template <typename Gradient>
struct Differentiable {
    Gradient back;
    Forward<decltype(back.forward)> forward;
    Backward<Gradient> backward;

    py::array call(const Array<float>& planes) const
    {
        return logits(back.forward, forward, planes);
    }

    py::array gradient(const Array<float>& planes, const Array<float>& upstream) const
    {
        const size_t count = frames_in(planes, back.forward.length);
        require(upstream.ndim() == 2 && size_t(upstream.shape(0)) == count &&
                    size_t(upstream.shape(1)) == back.forward.outputs,
                "upstream must have the shape of the logits");
        py::array_t<float> result({ count, size_t(2), back.forward.length });
        float* out = result.mutable_data();
        {
            py::gil_scoped_release unlocked;
            backward(back, planes.data(), upstream.data(), count, out);
        }
        return result;
    }
};

Engine<Compact> make_compact(const Layers& layers, size_t length, const std::string& name)
{
    const Kernels& kernels = kernels_named(name);
    return { { copied(layers), length, kernels.packing }, kernels.compact };
}

Engine<ShapAft>
make_shap_aft(const Layers& layers, size_t length, bool attention, const std::string& name)
{
    const Kernels& kernels = kernels_named(name);
    return { { copied(layers), length, { attention, false }, kernels.packing }, kernels.shap_aft };
}

template <typename Gradient, typename ForwardMember>
void bind_gradient(py::module_& module,
                   const char* python_name,
                   ForwardMember forward,
                   Backward<Gradient> Kernels::*backward)
{
    using Bound = Differentiable<Gradient>;
    py::class_<Bound>(module, python_name)
        .def(py::init([=](const Layers& layers, size_t length, const std::string& name) {
            const Kernels& kernels = kernels_named(name);
            return Bound{ { copied(layers), length, kernels.packing },
                          kernels.*forward,
                          kernels.*backward };
        }))
        .def("__call__", &Bound::call)
        .def("gradient", &Bound::gradient);
}

} // namespace

void bind_engine(py::module_& module)
{
    py::list names;
    for (const Kernels* kernels : usable_kernels())
        names.append(kernels->name);
    module.attr("KERNELS") = py::tuple(names);

    py::class_<Engine<Compact>>(module, "Compact")
        .def(py::init(&make_compact))
        .def("__call__", &Engine<Compact>::call);
    py::class_<Engine<ShapAft>>(module, "ShapAft")
        .def(py::init(&make_shap_aft))
        .def("__call__", &Engine<ShapAft>::call);
    bind_gradient(module, "CompactGradient", &Kernels::compact, &Kernels::compact_gradient);
    bind_gradient(module, "ShapAftGradient", &Kernels::shap_aft, &Kernels::shap_aft_gradient);
}

} // namespace amcdef
