import { expect, test } from 'vitest';
import { failure, notSuccess, shape } from './messages.js';

const pull = (image: string, reason: string) =>
  `ERROR: failed to create cluster: failed to pull image "registry.example.org/${image}": ${reason}`;
const module = (name: string, reason: string) =>
  `go: example.com/${name}@v1.2.3: reading https://proxy.example.org/example.com/${name}/@v/v1.2.3.zip: ${reason}`;
const download = (name: string, reason: string) => `failed to download https://dl.example.org/${name}: ${reason}`;
const kubelet = (image: string, reason: string) => `Failed to pull image "${image}": rpc error: ${reason}`;
const ofJobs = (...messages: string[]) => shape(messages.map((message) => failure(null, message)));

const PASSING = ['429 Too Many Requests', '503 Service Unavailable', 'i/o timeout'];
const LASTING = [
  '404 Not Found',
  '403 Forbidden',
  '410 Gone',
  'manifest unknown',
  'denied',
  'invalid reference format',
];

test.each([pull, module, download, kubelet])('a refusal is no outage, and is one cause a name: %o', (ask) => {
  for (const lasting of LASTING) {
    for (const passing of PASSING) expect(ofJobs(ask('node', passing), ask('node', lasting))).toBe('ab');
    expect(ofJobs(ask('node', lasting), ask('base', lasting), ask('node', lasting))).toBe('aba');
  }
});

test.each([
  ['two tags', pull('node:v1.34', 'not found'), pull('node:v1.99', 'not found'), 'ab'],
  ['tags that are commits', pull('app:3f2a9c1', 'not found'), pull('app:77b01de', 'not found'), 'aa'],
  ['a status that is part of a name', pull('app:404', PASSING[0]), pull('node', PASSING[0]), 'aa'],
  ['a rate limit worded as a refusal', download('a', '403 rate limit exceeded'), download('a', '403 Forbidden'), 'ab'],
  [
    'curl, which names nothing',
    ...[404, 503].map((code) => `curl: (22) The requested URL returned error: ${code}`),
    'ab',
  ],
])('%s', (_, one, other, want) => {
  expect(ofJobs(one, other)).toBe(want);
});

test('the same holds for the tests that meet it', () => {
  const met = (spec: string, message: string) => failure(spec, notSuccess(message));
  const [missing, busy] = [kubelet('app:v9', '404 Not Found'), kubelet('app:v9', PASSING[0])];
  expect(shape([met('Cart adds', busy), met('Cart adds', missing), met('Till opens', missing)])).toBe('abb');
});
