import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../src/extract/clean-text.js';
import { extractText } from '../../src/extract/index.js';

const made = (prefix, length = 36) => prefix + 'a1B2'.repeat(length / 4);

const base64 = (text) => Buffer.from(text).toString('base64');
const PEM = ['-----BEGIN', `EC PRIVATE KEY-----\n${made('', 120)}\n-----END EC PRIVATE KEY-----\n`].join(' ');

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
  ['dial shop:hunter@tcp(mysql:3306)/shop: refused', 'dial shop:[masked]@tcp(mysql:3306)/shop: refused'],
  ['dsn="shop:p@ss/w:rd@unix(/run/db.sock)/shop"', 'dsn="shop:[masked]@unix(/run/db.sock)/shop"'],
  ['open shop:hunter@db:5432/shop', 'open shop:[masked]@db:5432/shop'],
  ['amqp://shop:p@ss/word@queue/shop', 'amqp://shop:[masked]@queue/shop'],
  ['mysql -h db -uroot -phunter shop', 'mysql -h db -uroot -p[masked] shop'],
  ['map[Accept:[*/*] X-Api-Key:[hunter]]', 'map[Accept:[*/*] X-Api-Key:[[masked]]]'],
  ['[{DB_USER shop nil} {DB_PASSWORD correct horse nil}]', '[{DB_USER shop nil} {DB_PASSWORD [masked] nil}]'],
  ['AZURE_STORAGE_KEY=a/b+c== az upload', 'AZURE_STORAGE_KEY=[masked] az upload'],
  [`kubeadm join --certificate-key ${made('', 64)} -v 5`, 'kubeadm join --certificate-key [masked] -v 5'],
  [`certificateKey: ${made('', 64)}`, 'certificateKey: [masked]'],
  [`SECRET_KEY_BASE=${made('')}`, 'SECRET_KEY_BASE=[masked]'],
  ['Server=db;Password=a,b;Database=shop', 'Server=db;Password=[masked];Database=shop'],
  ['machine git login me password hunter2', 'machine git login me password [masked]'],
  ['password: |\n  correct\n  horse\nuser: me', 'password: |\n  [masked]\nuser: me'],
  ['data:\n  a: YQ==\n  b: Yg==\nkind: Secret', 'data:\n  [masked]\nkind: Secret'],
  ['  stringData:\n    url: |\n      x\n  type: y', '  stringData:\n    [masked]\n  type: y'],
  ['{"data":{"a":"YQ==","b":"}"},"kind":"Secret"}', '{"data":{[masked]},"kind":"Secret"}'],
  ['"{\\"stringData\\":{\\"a\\":\\"b\\"},\\"c\\":1}"', '"{\\"stringData\\":{[masked]},\\"c\\":1}"'],
  [
    '&Secret{Data:map[string][]byte{a: [104 105],},Type:Opaque,}',
    '&Secret{Data:map[string][]byte{[masked]},Type:Opaque,}',
  ],
  ['{Data:map[a:[104 105]] Type:Opaque}', '{Data:map[[masked]] Type:Opaque}'],
  ['<*v1.Secret>: {\n  Data: {\n    "a": "cut sho', '<*v1.Secret>: {\n  Data: {[masked]'],
  [`ca.pem: ${base64(PEM)} left`, 'ca.pem: [masked] left'],
  [`${base64(PEM).replace(/.{76}/g, '$&\n')}\nleft over`, '[masked]\nleft over'],
  [`value: ${base64(`apiVersion: v1\nusers:\n- user:\n    cert: ${base64(PEM)}`)}`, 'value: [masked]'],
])('masks %s', (text, masked) => {
  expect([maskSecrets(text), maskSecrets(masked)]).toEqual([masked, masked]);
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
  'DB_PASSWORD is not set',
  'type="*v1.Secret" resyncPeriod="0s"',
  'key := client.ObjectKeyFromObject(wl)',
  '[{DB_PASSWORD  &EnvVarSource{FieldRef:nil,}}]',
  '{Password:"", User:"me"}',
  '--tls-private-key=/etc/certs/tls.key',
  'topologyKey: kubernetes.io/hostname',
  'key="default/workload-12345-abcde"',
  'at org.shop.Tokens.createToken(Tokens2Impl.java:123)',
  'password_test.go:45: got 3',
  'registry.io/shop:v1@sha256:1234abcd',
  'data:\n  mode: fast\nkind: ConfigMap',
  base64('nothing but a plain sentence'),
])('leaves %s', (text) => {
  expect(maskSecrets(text)).toBe(text);
});

test('the value after a name that sounds secret is masked, whatever the punctuation', () => {
  const names = fc.constantFrom(
    'DB_PASSWORD',
    'dbPassword',
    'X-Api-Key',
    'AZURE_STORAGE_KEY',
    'SLACK_TOKEN',
    'a.passwd',
  );
  const spellings = fc.constantFrom(
    ...['N=V', 'N = V', 'N: V', 'N:V,', 'N := "V"', "'N' => 'V'", 'N -> V', 'N\tV', '| N | V |', '<N>V</N>', 'N("V")'],
    ...[
      'map[N:[V]]',
      '{N V nil}',
      '{Name:N Value:V ValueFrom:nil}',
      '{Name:N,Value:V,ValueFrom:nil,}',
      'env["N"] = "V"',
    ],
    ...['"N":["V"]', '"N":[]string{"V"}', "'N': b'V'", '("N", "V")', '"N": <string>"V"', 'N: (string) (len=9) "V"'],
    ...['\\"N\\":\\"V\\"', 'N%3DV', '  Name: "N",\n- Value: "V",', 'name="N" value="V"', 'N=`V`'],
  );
  const values = fc.stringMatching(/^Zq[A-Za-z\d!#*+/_.-]{2,30}7Zq$/);
  fc.assert(
    fc.property(names, spellings, values, (name, spelling, value) => {
      const masked = maskSecrets(
        `got ${spelling.replace(/\b[NV]\b|(?<=%3D)V/g, (part) => (part === 'N' ? name : value))} back`,
      );
      expect(masked).toMatch(/^got .*\[masked\].* back$/s);
      expect([masked.includes('Zq'), maskSecrets(masked)]).toEqual([false, masked]);
    }),
    { seed: 1, numRuns: 1000 },
  );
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
