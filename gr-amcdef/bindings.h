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

void bind_engine(py::module_& module);

} // namespace amcdef
