import { InputError } from '../../model/errors.js';
import type { RunAddress } from '../../model/run.js';
import { isBuildId, isJobName, linkPath, parseRunPath } from './layout.js';

/** A run as a URL names it. Deck's live views name no bucket, only the `deck` host that they are on. */
export type RunHint = RunAddress | (Omit<RunAddress, 'bucket'> & { deck: string });

const MAX_URL_LENGTH = 4096;
const BUCKET_NAME = /^[a-z0-9][\w.-]{0,221}$/;

/** Each is tried on `host/path`, and captures `bucket/object`. */
const BUCKET_FORMS = [
  /^(?:www|storage)\.googleapis\.com\/(?:download\/)?storage\/v1\/b\/([^/]+)\/o\/(.*)/s,
  /^storage\.(?:googleapis|cloud\.google)\.com\/([^/]+)\/?(.*)/s,
  /^([^/]+)\.storage\.googleapis\.com\/(.*)/s,
  /^console\.cloud\.google\.com\/storage\/browser\/(?:_details\/)?([^/;]+)\/?([^;]*)/s,
  /\/(?:view\/gs|gcs)\/([^/]+)\/?(.*)/s,
];

function refuse(url: string, why: string): never {
  throw new InputError(`${JSON.stringify(url.slice(0, 300))} ${why}`);
}

/** People paste links in angle brackets or quotes, and without the scheme. */
function toUrl(text: string): URL {
  if (text.length > MAX_URL_LENGTH) refuse(text, `is longer than ${MAX_URL_LENGTH} characters`);
  const bare = text.trim().replace(/^[<"'`]+|[>"'`.,]+$/g, '');
  const spelled = /^[\w-]+(?:\.[\w-]+)+\//.test(bare) ? `https://${bare}` : bare;
  return URL.canParse(spelled) ? new URL(spelled) : refuse(text, 'is not a URL');
}

function decodedPath(text: string, url: URL): string {
  try {
    return decodeURIComponent(url.pathname).replace(/\/{2,}/g, '/');
  } catch {
    return refuse(text, 'has a malformed percent escape');
  }
}

function inBucket(text: string, bucket: string, object: string): RunAddress {
  if (!BUCKET_NAME.test(bucket)) refuse(text, 'has no valid bucket name');
  const run = parseRunPath(object);
  if (!run) refuse(text, "is not in a run's folder, such as logs/JOB/ID or pr-logs/pull/ORG_REPO/PR/JOB/ID");
  return { job: run.job, build: run.build, bucket, path: run.path };
}

/** Any URL of a run or of one of its files: Spyglass, Deck's log, gcsweb, `gs://`, or Google's own hosts. */
export function parseRunHint(text: string): RunHint {
  const url = toUrl(text);
  const path = decodedPath(text, url);
  if (url.protocol === 's3:' || /^\/(?:view\/)?s3\//.test(path)) refuse(text, 'is in S3, and only GCS can be read');
  if (url.protocol === 'gs:') return inBucket(text, url.host, path.slice(1));
  if (url.protocol !== 'https:' && url.protocol !== 'http:') refuse(text, 'is not an https:// or gs:// URL');
  if (/^\/(?:job|pr)-history\b/.test(path)) refuse(text, 'is a list of runs; open one of them and give its URL');

  for (const form of BUCKET_FORMS) {
    const [, bucket, object = ''] = form.exec(url.hostname + path) ?? [];
    if (bucket) return inBucket(text, bucket, object);
  }
  const [, job, build] =
    path === '/log'
      ? [path, url.searchParams.get('job'), url.searchParams.get('id')]
      : (/^\/view\/prowjob\/([^/]+)\/([^/]+)\/?$/.exec(path) ?? []);
  if (job && build && isJobName(job) && isBuildId(build)) {
    return { job, build, path: linkPath(job, build), deck: url.host };
  }
  return refuse(text, 'is not the URL of a Prow run, such as https://prow.k8s.io/view/gs/BUCKET/logs/JOB/ID');
}

/** For callers with no configured bucket to fall back on. */
export function parseRunUrl(url: string): RunAddress {
  const hint = parseRunHint(url);
  return 'bucket' in hint ? hint : refuse(url, "names no bucket; give the run's /view/gs/… URL");
}
