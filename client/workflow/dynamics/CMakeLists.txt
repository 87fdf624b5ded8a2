graphd_folder(workflow_dynamics USES workflow_atoms workflow_engine
              PRIVATE graphd_tensorflow_graph_proto)
