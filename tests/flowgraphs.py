"""Small flowgraphs around the blocks under test."""

import threading

import numpy as np
import pmt
from gnuradio import blocks, gr

_SOURCES = {"c": blocks.vector_source_c, "f": blocks.vector_source_f, "i": blocks.vector_source_s}
_SINKS = {
    "c": blocks.vector_sink_c,
    "f": blocks.vector_sink_f,
    "i": blocks.vector_sink_s,
    "u": blocks.vector_sink_b,
}


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))


def source(array, tags=()):
    width = array.shape[1] if array.ndim > 1 else 1
    return _SOURCES[array.dtype.kind](array.ravel().tolist(), False, width, tags)


def run(graph, chunk=None):
    """To the end, failing instead of hanging."""
    graph.start(*[chunk] if chunk else [])
    waiter = threading.Thread(target=graph.wait, daemon=True)
    waiter.start()
    waiter.join(60)
    hung = waiter.is_alive()
    graph.stop()
    assert not hung


def collect(graph, block):
    """Sinks on all of a block's outputs; returns a function that gives their arrays and tags."""
    sinks = []
    for port, dtype in enumerate(block.out_sig()):
        sinks.append((_SINKS[dtype.base.kind](*dtype.shape), dtype))
        graph.connect((block, port), sinks[-1][0])

    def results():
        arrays = [np.array(s.data(), dtype.base).reshape(-1, *dtype.shape) for s, dtype in sinks]
        tags = [(t.offset, str(t.key), pmt.to_python(t.value)) for t in sinks[0][0].tags()]
        return *arrays, tags

    return results


def through(block, *arrays, tags=(), chunk=None):
    graph = gr.top_block()
    for port, array in enumerate(arrays):
        feeder = source(array, () if port else tags)
        feeder.set_max_noutput_items(chunk if chunk and not tags else 1 << 20)
        graph.connect(feeder, (block, port))
    results = collect(graph, block)
    run(graph, chunk)
    assert block.error is None
    return results()


def listen(graph, block, port):
    store = blocks.message_debug()
    graph.msg_connect(block, port, store, "store")
    return lambda: [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]
