import { expect, test } from 'vitest';
import { extractText } from '../../src/extract/index.js';

test.each([
  'read tcp 10.0.0.1:4000->10.0.0.2:443: read: connection reset by peer',
  'dial tcp 10.0.0.2:443: i/o timeout',
  'net/http: TLS handshake timeout',
  'unexpected EOF',
])('a download that ends in "%s" is the job’s error, not the exit of make', (error) => {
  const line = `go: k8s.io/api@v0.33.1: Get "https://modules.example.test/api.zip": ${error}`;
  const log = `+ make test\n${line}\nDeleting cluster "kind" ...\nmake: *** [Makefile:71: test] Error 1\n+ EXIT_VALUE=2\n`;
  expect(extractText(log).jobError?.message).toBe(line);
});
