# Read by `flakehound serve` in this folder, and bundled into the Worker. See docs/configuration.md.
# `flakehound init --force PROW_URL` replaces it with one for your project.
prow:
  url: https://prow.k8s.io
  bucket: gs://kubernetes-ci-logs
repos:
  - repo: kubernetes-sigs/kueue
    jobs: ["pull-kueue-*", "periodic-kueue-*", "post-kueue-*"]
    issues:
      mode: draft # Only shows issues. `file` writes them to GitHub.
