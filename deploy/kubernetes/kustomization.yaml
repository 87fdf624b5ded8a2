# The secret comes first; docs/deploying.md has the commands.
resources:
  - master.yaml
  - workers.yaml
images:
  - name: graphd
    newName: localhost/graphd
    newTag: 0.1.0
