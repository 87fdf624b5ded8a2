find_package(ONNX REQUIRED)
graphd_folder(graphd_import USES graphd_graph graphd_checkpoint PRIVATE onnx_proto)
