graphd_folder(graphd_exec USES graphd_plan)
