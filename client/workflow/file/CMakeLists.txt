find_package(yaml-cpp REQUIRED)
graphd_folder(workflow_file USES workflow_base PRIVATE yaml-cpp)
