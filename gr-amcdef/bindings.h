// What the files of bindings share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

namespace amcdef {

namespace py = pybind11;

template <typename T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline void require(bool condition, const char* message)
{
    if (!condition)
        throw py::value_error(message);
}

// Releases the GIL for work on many values. On a live stream there are so few that handing it to
// another block, and waiting to get it back, would take longer than the work.
class Unlocked
{
public:
    explicit Unlocked(py::ssize_t values)
    {
        if (values > 1 << 15)
            d_release.emplace();
    }

private:
    std::optional<py::gil_scoped_release> d_release;
};

void bind_engine(py::module_& module);
void bind_tuning(py::module_& module);

} // namespace amcdef
