const MAX_PATH = 500;

/** Hosts whose repositories are named `host/owner/repo`. Elsewhere (`sigs.k8s.io/kueue`) it is `host/repo`. */
const FORGE = /(?:github\.com|gitlab\.com|bitbucket\.org|golang\.org)\/[^/]+/.source;
const REPOSITORY = `(?:${FORGE}|[a-z0-9-]+(?:\\.[a-z0-9-]+)*\\.[a-z]{2,})/[^/@]+(?:/v\\d+)?(?:/|$)`;
const IMPORT_ROOT = new RegExp(`^${REPOSITORY}`);

/** What precedes a checkout's own files: a GOPATH, Prow's `org/repo` clone, or GitHub Actions' work folder. */
const CHECKOUT_ROOTS = [
  new RegExp(`^.*/src/${REPOSITORY}`),
  /^\/home\/prow\/go\/src\/[^/]+\/[^/]+\//,
  /^.*\/_?work\/([^/]+)\/\1\//,
  IMPORT_ROOT,
];

/** `path:line` without the checkout's folder. A file of the module cache keeps its module and version. */
export function relativeLocation(location: string): string {
  const path = location.slice(-MAX_PATH).replaceAll('\\', '/');
  if (/@v\d/.test(path)) return path.replace(/^.*\/pkg\/mod\//, '');
  const root = CHECKOUT_ROOTS.find((pattern) => pattern.test(path));
  return root ? path.replace(root, '') : path.replace(/^\.\//, '');
}

/** Go prints only a file's name. A `_test.go` file is in the package under test; a helper may be anywhere. */
export function inPackage(location: string, goPackage: string | null): string {
  if (goPackage === null || !/^[^/]+_test\.go:\d+$/.test(location)) return location;
  const isRootOrFolder = IMPORT_ROOT.test(goPackage) || /^(?:pkg|cmd|internal|tests?|apis?)(?:\/|$)/.test(goPackage);
  return isRootOrFolder ? relativeLocation(`${goPackage}/${location}`) : location;
}
