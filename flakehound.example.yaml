# An example, which nothing reads. `flakehound init PROW_URL` writes a flakehound.yaml for your project.
# Every key is described in docs/configuration.md.
prow:
  url: https://prow.k8s.io
  bucket: gs://kubernetes-ci-logs
repos:
  - repo: kubernetes-sigs/kueue
    jobs: ["pull-kueue-*", "periodic-kueue-*", "post-kueue-*"]
    issues:
      mode: draft # Only shows issues. `file` writes them to GitHub.
