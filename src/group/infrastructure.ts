import { fetchedName, rejectedFetchCause } from './rejected-fetch.js';
import { proseWords } from './words.js';

/** The name of the cause that a dead cluster gives, however its connections fail. */
export const UNREACHABLE_API = 'api server unreachable';

const UNREACHABLE =
  /connection refused|connection reset|(?:connect(?:ion)?|read) timed out|no route to host|network is unreachable|i\/o timeout|TLS handshake timeout|client connection lost|server sent GOAWAY|stream error: |broken pipe|(?:: |unexpected )EOF\b/i;
const CERTIFICATE = /x509: |tls: (?:bad|failed to verify|unknown) certificate/;
const WEBHOOK = /failed calling (?:admission )?webhook \\?"([^"\\]*)|conversion webhook for \S+ \S+ failed/;
/** A URL that was asked for follows a verb, or comes before its error. Any other is a link to help. */
const REQUEST =
  /(?:(?<=\b(?:get|post|put|patch|delete|head|url|from|access|download\w{0,3}|fetch\w{0,3})\W{1,4})|(?=http\S{1,500}: ))\bhttp(s?):\/\/([^/:\s"\\]+|\[[\da-f:]+\])(?::\d+)?(\/[^\s"?\\]*)?/i;
/** A line that only warns did not fail the test. */
const WARNING = /^\W{0,20}(?:warn(?:ing)?\b|W\d{4} |.{0,60}\blevel=warn).*/gim;
const API_PATH = /^\/(?:apis?|version|openapi)(?:\/|$)/;
/** The API server only relays these to a node or a pod. */
const RELAYED_PATH = /\/(?:proxy|exec|attach|portforward|log)(?:\/|$)/;
const KUBECTL =
  /The connection to the server \S+ was refused|Unable to connect to the server|apiserver is shutting down/;
const REMOTE_REFUSAL =
  /no such host|server misbehaving|Could not resolve host|UnknownHostException|\b(?:429 Too Many|50[0234] [A-Z])/;
const IMAGE_PULL = /ErrImagePull|ImagePullBackOff|(?:failed to|Back-off) pull(?:ing)? (?:and unpack )?image/i;
const RATE_LIMIT = /toomanyrequests|pull rate limit/i;

/** Errors of the machine or the cluster, which hit whatever test is running. The name is the cause. */
const KNOWN_TROUBLES: [name: string, pattern: RegExp][] = [
  ['disk full', /no space left on device|disk quota exceeded/i],
  ['out of file handles', /too many open files/i],
  ['out of memory', /cannot allocate memory|low on resource: memory/i],
  ['out of processes', /fork\/exec \S+ resource temporarily unavailable|failed to create new OS thread/],
  ['port taken', /address already in use|port is already allocated/i],
  ['registry rate limit', RATE_LIMIT],
  ['docker daemon unreachable', /Cannot connect to the Docker daemon/],
  ['pod sandbox', /failed to (?:create pod sandbox|setup network for sandbox)|FailedCreatePodSandBox/i],
  ['kubelet unreachable', /error dialing backend/],
  ['etcd unavailable', /etcdserver: (?:request timed out|leader changed|no leader|too many requests)/],
  ['etcd full', /mvcc: database space exceeded/],
  ['api unavailable', /the server is currently unable to handle the request/],
  ['api overloaded', /the server (?:has received too many requests|was unable to return a response in the time)/],
  ['default service account', /error looking up service account \S+\/default:/],
  ['nodes not ready', /\bnodes? (?:are|were) not ready|Not ready nodes:|\ball nodes should be ready/i],
];

const isAddress = (host: string): boolean => /^[\d.]+$|^\[|^localhost$/.test(host);

/** A host's first label can hold a generated name, and so can the namespace that follows it in a cluster. */
function hostName(host: string): string {
  const inCluster = /\.svc(?:\.|$)/.test(host);
  return (inCluster ? host.slice(0, host.indexOf('.')) : host).replace(/-[bcdfghj-np-tv-z\d]{5,}\b|\d+/g, '');
}

/** A server that is down, one that is slow and one that hangs up in the middle of a request have different faults. */
function webhookCause(text: string, webhook: string): string | null {
  const host = REQUEST.exec(text)?.[2];
  // One service answers many webhooks. A bare address is a suite's own server, and only the name says whose.
  const server = host && !isAddress(host) ? hostName(host) : webhook;
  if (CERTIFICATE.test(text)) return `webhook certificate ${server}`;
  if (/deadline exceeded|timeout(?!=)/i.test(text)) return `webhook slow ${server}`;
  if (/\bEOF\b/.test(text)) return `webhook hangs up ${server}`;
  const isDown = UNREACHABLE.test(text) || text.includes('no endpoints available');
  return isDown ? `webhook unreachable ${server}` : `webhook failing ${webhook}`;
}

/** An outage is one registry's. An image with no host is Docker Hub's. */
function imagePullCause(text: string): string {
  const image = fetchedName(text);
  const [, registry = 'docker.io'] = /^([\w-]+\.[\w.-]+)[:/]/.exec(image ?? '') ?? [];
  return image ? `image pull ${hostName(registry)}` : 'image pull';
}

function networkCause(text: string): string | null {
  if (KUBECTL.test(text)) return UNREACHABLE_API;
  const [, secure, requested, path = ''] = REQUEST.exec(text) ?? [];
  const toApi = secure && API_PATH.test(path) && !RELAYED_PATH.test(path);
  if (toApi && UNREACHABLE.test(text)) return UNREACHABLE_API;
  if (toApi && CERTIFICATE.test(text)) return 'api server certificate';
  // A bare address could be any test's own server.
  const host = requested ?? /\b(?:lookup|resolve host:|UnknownHostException:) ([\w.-]+)/.exec(text)?.[1];
  if (!host?.includes('.') || isAddress(host)) return null;
  if (CERTIFICATE.test(text)) return `certificate ${hostName(host)}`;
  return UNREACHABLE.test(text) || REMOTE_REFUSAL.test(text) ? `unreachable ${hostName(host)}` : null;
}

function restartCause(text: string): string | null {
  const [, container] = /"([\w-]+)"[^\n]{0,120}? (?:has|was) restarted\b/.exec(text) ?? [];
  return container ? `restarted ${proseWords(container).join(' ')}` : null;
}

/** Names the trouble that an error reports, if it is one that has nothing to do with the test that met it. */
export function infrastructureCause(error: string): string | null {
  const text = error.slice(0, 2000).replace(WARNING, '').trim();
  if (text === '') return null;
  const webhook = WEBHOOK.exec(text);
  if (webhook) return webhookCause(text, webhook[1] ?? '');
  const known = KNOWN_TROUBLES.find(([, pattern]) => pattern.test(text));
  if (known) return known[0];
  return (
    rejectedFetchCause(text) ??
    (IMAGE_PULL.test(text) ? imagePullCause(text) : (networkCause(text) ?? restartCause(text)))
  );
}

/** A connection failed, to whatever address. */
export function isConnectionError(text: string): boolean {
  return UNREACHABLE.test(text);
}
