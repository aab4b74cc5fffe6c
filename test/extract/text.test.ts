import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecrets, storable } from '../../src/extract/clean-text.js';
import { extractText } from '../../src/extract/index.js';
import { relativeLocation } from '../../src/extract/location.js';
import { cleanMessage } from '../../src/extract/message.js';

const made = (prefix, length = 36) => prefix + 'a1B2'.repeat(length / 4);

test.each([
  [`clone with ${made('ghp_')} failed`, 'clone with [masked] failed'],
  [`jwt ${made('eyJ', 12)}.${made('', 12)}.${made('', 12)}`, 'jwt [masked]'],
  [`Authorization: Bearer ${made('')}`, 'Authorization: Bearer [masked]'],
  ['postgres://shop:hunter2@db/shop', 'postgres://shop:[masked]@db/shop'],
  ['https://cdn/blob?Expires=1&X-Amz-Signature=abc"', 'https://cdn/blob?Expires=1&X-Amz-Signature=[masked]"'],
  ['--password=hunter --v=2', '--password=[masked] --v=2'],
  [`client-key-data: ${made('')}`, 'client-key-data: [masked]'],
  [`GITHUB_TOKEN=${made('')}`, 'GITHUB_TOKEN=[masked]'],
  [['-----BEGIN', 'RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- left'].join(' '), '[masked] left'],
  ['Authorization: token 0a1b2c3d4e5f', 'Authorization: token [masked]'],
  ['map[Authorization:[token abcdefghijkl]]', 'map[Authorization:[token [masked]]]'],
  ['helm login --password hunter --debug', 'helm login --password [masked] --debug'],
  ['["oc", "--token", "a1b2c3d4e5"]', '["oc", "--token", "[masked]"]'],
  ['docker login -u me -p hunter quay.io', 'docker login -u me -p [masked] quay.io'],
  ['curl -s -u me:hunter https://a', 'curl -s -u me:[masked] https://a'],
  ['{"auths":{"quay.io":{"auth":"dXNlcjpwYXNz"}}}', '{"auths":{"quay.io":{"auth":"[masked]"}}}'],
  ['"{\\"auth\\":\\"dXNlcjpwYXNz\\"}"', '"{\\"auth\\":\\"[masked]\\"}"'],
  ['client_secret: swordfish was refused', 'client_secret: [masked] was refused'],
  ['password: hunter\nuser: me', 'password: [masked]\nuser: me'],
  ['Password: "correct horse",', 'Password: "[masked]",'],
  ['- name: DB_PASSWORD\n  value: hunter', '- name: DB_PASSWORD\n  value: [masked]'],
  ['<password>hunter</password>', '<password>[masked]</password>'],
  ['Cookie: session=a1b2c3d4e5', 'Cookie: session=[masked]'],
  [`# secretlint-disable\nuse ${made('shpat_', 32)}`, '# secretlint-disable\nuse [masked]'],
])('masks %s', (text, masked) => {
  expect(maskSecrets(text)).toBe(masked);
});

test.each([
  'secret "webhook-cert-1" not found',
  'token: expired',
  'Basic authentication failed',
  'cannot read password: no such file',
  'docker login --password-stdin quay.io',
  'pull-secret: default/registry-1',
  'AutomountServiceAccountToken: nil,',
  'authorization: forbidden by policy',
  '--- PASS: TestCart2Items (0.00s)',
  'PWD=/home/prow',
  'http://10.0.0.1:443/a@b',
  `sha256:${made('', 64)}`,
])('leaves %s', (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test('no escape before a token, and no hidden character in it, keeps it from the mask', () => {
  const tokens = fc.constantFrom(
    made('ghp_'),
    made('shpat_', 32),
    made('dckr_pat_', 28).slice(0, -1),
    'AKIA'.repeat(5),
  );
  const escapes = fc.constantFrom(' ', '\\t', '\\\\n', '%3D', '%253d', '%20', '\\u003d', '\\x22', '&quot;');
  const hidden = fc.constantFrom('', '\u200b', '\u200d', '\u2060', '\u00ad', '\ufeff');
  fc.assert(
    fc.property(tokens, escapes, hidden, fc.integer({ min: 1, max: 19 }), (token, before, split, at) => {
      const masked = maskSecrets(`got${before}${token.slice(0, at)}${split}${token.slice(at)} back`);
      expect([masked, maskSecrets(masked)]).toEqual(Array(2).fill(`got${before}[masked] back`));
    }),
    { seed: 1 },
  );
});

test('secrets are masked in every text of a result', () => {
  const secret = made('ghp_');
  const log = `STEP: ${secret}\n• [FAILED] [1.0 seconds]\na [It] ${secret} b\n/a.go:1\n\n[FAILED] ${secret}\nIn [It] at: /${secret}/a.go:2`;
  expect(JSON.stringify(extractText(log)).match(/\[masked\]|ghp_/g)).toEqual(Array(4).fill('[masked]'));
});

test('stored text is bounded, well formed and free of NUL', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '\0', '😀', '\ud800', '\n', 'Expected\n'), size: 'large' });
  fc.assert(
    fc.property(text, fc.nat({ max: 200 }), (input, limit) =>
      [storable(input, limit), cleanMessage(input, limit)].every(
        (kept) => kept.length <= limit && kept.isWellFormed() && !kept.includes('\0'),
      ),
    ),
    { seed: 1 },
  );
});

test('dumps are shortened in their middles, and the sentence around them stays', () => {
  const dump = (word) => Array.from({ length: 300 }, (_, index) => `    ${word}: ${index}`);
  const sentence = ['The function passed to Eventually failed at a.go:1 with:', 'Expected'];
  const kept = cleanMessage(
    ['Timed out.', ...dump('yaml'), ...sentence, ...dump('got'), 'to equal', ...dump('want')].join('\n'),
    1000,
  ).split('\n');
  expect(kept.filter((line) => !line.startsWith(' '))).toEqual([
    'Timed out.',
    '[…]',
    ...sentence,
    '[…]',
    'to equal',
    '[…]',
  ]);
  expect(kept.at(-1)).toBe('    want: 299');
});

test.each([
  ['/home/prow/go/src/sigs.k8s.io/kueue/test/a.go:1', 'test/a.go:1'],
  ['/home/prow/go/src/kubernetes-sigs/kueue/test/a.go:1', 'test/a.go:1'],
  ['/go/src/github.com/org/repo/test/a.go:1', 'test/a.go:1'],
  ['/workspace/src/k8s.io/kubernetes/_output/go/src/k8s.io/kubernetes/test/a.go:1', 'test/a.go:1'],
  ['/home/runner/work/repo/repo/test/a.go:1', 'test/a.go:1'],
  ['github.com/org/repo/v2/test/a.go:1', 'test/a.go:1'],
  ['/root/go/pkg/mod/github.com/org/lib@v1.2.0/a.go:1', 'github.com/org/lib@v1.2.0/a.go:1'],
  ['github.com/org/lib/v2@v2.1.0/a.go:1', 'github.com/org/lib/v2@v2.1.0/a.go:1'],
  ['/usr/local/go/src/runtime/panic.go:1', '/usr/local/go/src/runtime/panic.go:1'],
  ['/srv/unknown/test/a.go:1', '/srv/unknown/test/a.go:1'],
])('%s is at %s', (printed, location) => {
  expect(relativeLocation(printed)).toBe(location);
});
