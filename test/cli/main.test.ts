import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';

test.each([
  { args: ['--version'], loaded: [] },
  { args: ['--config', 'other.yaml', 'migrate', '--help'], loaded: ['migrate'] },
])('$args loads only the command that it names', async ({ args, loaded }) => {
  const { status, stderr } = await runCli(args, { env: { NODE_DEBUG: 'esm' } });
  expect(status).toBe(0);
  expect(['main', 'migrate', 'serve'].filter((name) => stderr.includes(`/cli/${name}.`))).toEqual(['main', ...loaded]);
});
