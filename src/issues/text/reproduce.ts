import type { StoredFailure } from '../../model/flake.js';
import { lines, words } from '../../model/phrases.js';
import { HOUR } from '../../model/time.js';
import { focusPattern, ginkgoCommand, goRunPattern, shellQuote, templateFor } from '../spec-pattern.js';
import { fence, isInert, withoutSecrets } from './inert.js';
import { companionsOf } from './notes.js';
import type { TextOptions } from './options.js';
import type { Story } from './story.js';

const MAX_COMMAND_LENGTH = 2000;
const GO_REPEATS = 100;
/** All rounds share one timeout, which by default is an hour for Ginkgo and ten minutes for Go. */
const MIN_TIMEOUT_HOURS = 24;
/** A relative path that a shell, and the tool behind it, take as nothing else. */
const PLAIN_PATH = /^\w[\w.-]*(?:\/\w[\w.-]*)*$/;

/** Only a `_test.go` file is sure to lie in a suite's folder: helpers and imported specs lie elsewhere. */
function suiteFolder({ details, location }: StoredFailure, { quoteLogs }: TextOptions): string {
  const folder = /^(.+)\/[^/]+_test\.go:\d+$/.exec(details?.declaredAt ?? location ?? '')?.[1];
  return quoteLogs && folder && PLAIN_PATH.test(folder) ? `./${folder}` : './...';
}

function focusOn(name: string, respaced = false): string {
  return `--focus=${shellQuote(focusPattern(withoutSecrets(name), { respaced }))}`;
}

/** No round takes longer than the whole run in which it failed. */
function timeoutFor({ run }: StoredFailure, rounds = 0): string {
  return `${Math.max(MIN_TIMEOUT_HOURS, Math.ceil((rounds * (run.finishedAt - run.startedAt)) / HOUR))}h`;
}

/** Without `rounds`, a flake is repeated until it fails, and a breakage is run once. */
function commandsFor(story: Story, options: TextOptions, rounds?: number): string[] {
  const { sample, breakage } = story;
  const { name, suite, details } = sample;
  if (name === null || story.subject === 'shared') return [];
  const isOnce = rounds === undefined ? breakage !== null : rounds === 1;
  const timeout = timeoutFor(sample, rounds);
  if (story.subject === 'go-test') {
    const repeats = isOnce ? '-count=1' : `-count=${rounds ?? GO_REPEATS} -failfast -timeout=${timeout}`;
    const race = /DATA RACE|race detected/.test(sample.message) && options.quoteLogs && '-race';
    const where = suite && PLAIN_PATH.test(suite) && /^[^/]+\.[^/]+\//.test(suite) ? suite : './...';
    return [words('go test', race, repeats, `-run=${shellQuote(goRunPattern(withoutSecrets(name)))}`, where)];
  }
  const folder = suiteFolder(sample, options);
  // Ginkgo runs once, and then as often again as --repeat says.
  const repeats = `${rounds === undefined ? '--until-it-fails' : `--repeat=${rounds - 1}`} --timeout=${timeout}`;
  const ginkgo = (...args: string[]): string =>
    ginkgoCommand(
      templateFor(options.repo.ginkgo_command, details?.declaredAt ?? sample.location),
      words(!isOnce && repeats, ...args),
      folder,
    );
  if (story.subject === 'suite-node') return folder === './...' ? [] : [ginkgo()];
  if (details?.framework !== 'ginkgo') return [];
  const focus = focusOn(name, details.respaced);
  const companions = companionsOf(story)?.names ?? [];
  const together = ginkgo(`--procs=${companions.length + 1}`, focus, ...companions.map((other) => focusOn(other)));
  return [ginkgo(focus), ...(companions.length > 0 ? [together] : [])];
}

/** A command is given whole and working, or not at all. */
const usable = (command: string | undefined): command is string =>
  command !== undefined && command.length <= MAX_COMMAND_LENGTH && isInert(command);

/** Runs the flake's test this often. */
export function repeatCommand(story: Story, options: TextOptions, rounds: number): string | null {
  const [alone] = commandsFor(story, options, rounds);
  return usable(alone) ? alone : null;
}

export function describeReproduction(story: Story, options: TextOptions): string | null {
  const [alone, together] = commandsFor(story, options);
  if (!usable(alone)) return null;
  return fence('sh', lines(alone, usable(together) && `# Beside what ran at the same time:\n${together}`));
}
