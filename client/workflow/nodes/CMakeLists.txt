# Objects rather than an archive: nothing refers to a record, so a linker would drop them all.
graphd_folder(workflow_nodes OBJECT USES workflow_schedulers PRIVATE graphd_wire)
