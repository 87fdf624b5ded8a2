"""A pytest plugin that notes, session by session, what the tests ask of their daemons."""

import re
import threading

import grpc

from tests.fuzz.messages import Call, parse

# By session id, or for TensorFlow by a token: the calls, as messages of inputs.proto.
conversations = {}
_thread = threading.local()
_LARGEST_REQUEST = 1 << 20
_MOST_CALLS = 2000
_MOST_STEPS = 20


def _note(session, **call):
    if session not in conversations:
        conversations[session] = [getattr(_thread, "creation", Call(create_session={}))]
    noted = Call(**call)
    if len(conversations[session]) < _MOST_CALLS:
        conversations[session].append(noted)
    return noted


def _note_request(method, data):
    field = re.sub(r"(?<!^)([A-Z])", r"_\1", method).lower()
    if field not in Call.DESCRIPTOR.fields_by_name or len(data) > _LARGEST_REQUEST:
        return
    request = parse(f"graphd.v1.{method}Request", data)
    if method == "CreateSession":
        _thread.creation = Call(create_session=request)
    elif method == "Upload":
        if request.HasField("header"):
            _thread.upload = _note(request.header.session_id, upload={}).upload
        if hasattr(_thread, "upload") and _thread.upload.ByteSize() < _LARGEST_REQUEST:
            _thread.upload.messages.append(request)
    elif method == "ImportModel":
        if request.HasField("start"):
            start = {"start": request.start}
            _thread.model = _note(request.start.session_id, import_model=start).import_model
        elif hasattr(_thread, "model") and len(_thread.model.files) < 8:
            _thread.model.files.add(path=request.piece.path, data=request.piece.data)
    elif method != "Stream":
        _note(request.session_id, **{field: request})
    elif request.calls:
        first = request.calls[0]
        _note(first.run.session_id or first.partial_run.session_id, stream=request)


def _watch_channels():
    def watched(make_stub):
        def make(channel, method, request_serializer=None, *arguments, **options):
            def serialize(request):
                data = request_serializer(request) if request_serializer else request
                if method.startswith("/graphd.v1.Master/"):
                    _note_request(method.split("/")[-1], data)
                return data

            return make_stub(channel, method, serialize, *arguments, **options)

        return make

    with grpc.insecure_channel("unix:unused") as channel:
        for kind in "unary_unary", "unary_stream", "stream_unary", "stream_stream":
            setattr(type(channel), kind, watched(getattr(type(channel), kind)))


def _watch_tensorflow():
    """Its gRPC client is not Python's, so each step is noted above it, with its graph."""
    import tensorflow.compat.v1 as tf

    run = tf.Session._do_run

    def watched(session, handle, targets, fetches, feeds, *arguments):
        # The session itself must not be kept: closing it after its daemon has gone never ends.
        key = vars(session).setdefault("conversation", object())
        if session.sess_str and len(conversations.get(key, ())) < _MOST_STEPS:
            graph = parse("tensorflow.GraphDef", session.graph.as_graph_def().SerializeToString())
            step = Call().tf_run_step
            step.fetch.extend(tensor.name for tensor in fetches)
            step.target.extend(op.name for op in targets)
            for tensor, value in feeds.items():
                if value.dtype.names:  # A tensor's handle.
                    continue
                data = tf.make_tensor_proto(value).SerializeToString()
                step.feed.add(
                    name=tensor.deref().name, tensor=parse("tensorflow.TensorProto", data)
                )
            calls = conversations.setdefault(key, [None])
            calls[0] = Call(tf_create_session={"graph_def": graph})
            calls.append(Call(tf_run_step=step))
        return run(session, handle, targets, fetches, feeds, *arguments)

    tf.Session._do_run = watched


def start():
    _watch_channels()
    _watch_tensorflow()
