find_package(ONNX REQUIRED)
graphd_folder(graphd_import USES graphd_graph PRIVATE onnx_proto)
