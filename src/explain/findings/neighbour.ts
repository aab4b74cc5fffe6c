import type { Finding } from '../../model/explanation.js';
import { SECOND } from '../../model/time.js';
import { byTime, type Entry } from '../entry.js';
import { type Evidence, finding, span } from '../evidence.js';
import { familyOf, generatedNamesIn, mentions, objectIn } from '../names.js';
import { quote } from '../quoting.js';
import { recordOf } from '../record.js';
import { namespacesIn, type SpecRun } from '../spec-runs.js';

/** For this long after a spec, controllers still tell of its objects' end. */
const AFTERMATH = 2 * SECOND;
const GONE = /no longer|not ?found|delete event|has been deleted|being terminated|released/i;
const CONTENTION = /in use|holds?\b|held|occup|block|still|preempt|evict|displac|conflicts with/i;

/** Another spec's objects, or its failure, touch this one. Specs that merely run alongside do not count. */
export function neighbour(evidence: Evidence): Finding | null {
  return takenName(evidence) ?? inMessage(evidence) ?? leftover(evidence);
}

function describe({ start }: Evidence, other: SpecRun | undefined): string {
  if (!other) return 'another spec';
  const when = other.end <= start + AFTERMATH ? (other.hasFailed ? 'failed earlier' : 'ran earlier') : 'ran alongside';
  return `the spec ${quote(other.name)}, which ${when}`;
}

function ownerOf({ specs, spec }: Evidence, namespace: string): SpecRun | undefined {
  return specs.find((other) => other !== spec && other.namespaces.includes(namespace));
}

/** The namespaces of other specs in a text: those known, and those generated like this spec's own. */
function foreignIn(evidence: Evidence, text: string): string[] {
  const { namespaces } = evidence;
  const slashed = text.match(/(?<![\w./-])[a-z][a-z0-9-]{3,62}(?=\/[a-z])/g) ?? [];
  return [...new Set([...namespacesIn(text), ...slashed, ...generatedNamesIn(text)])].filter(
    (name) =>
      !namespaces.includes(name) &&
      (ownerOf(evidence, name) ||
        (namespaces.some((own) => familyOf(own) === familyOf(name)) &&
          (slashed.includes(name as never) || namespacesIn(text).includes(name)))),
  );
}

function takenName(evidence: Evidence): Finding | null {
  const { failure, specs, spec, failedAt, controllers, mark } = evidence;
  const [, name] = /"([\w.-]+)\\?" already exists/.exec(failure.message) ?? [];
  if (!name) return null;
  const lines = controllers
    .flatMap(({ others }) => others)
    .filter(({ says }) => says.includes(`"${name}"`) && !says.includes(`"name":"${name}","namespace"`));
  const naming = ({ steps }: SpecRun): Entry | undefined => steps.find(({ says }) => says.includes(`"${name}"`));
  const other =
    lines.flatMap(({ says }) => foreignIn(evidence, says).flatMap((each) => ownerOf(evidence, each) ?? [])).at(-1) ??
    specs.findLast((each) => each !== spec && each.start < failedAt && naming(each));
  if (!other && lines.length === 0) return null;
  return finding('neighbour', {
    gist: 'A name that the spec needs was taken by another spec',
    text: `${quote(name)} already existed, and was used by ${describe(evidence, other)}.`,
    lines: [lines.at(-1), other?.failures[0], other?.failures.at(-1), other && naming(other), mark],
  });
}

function inMessage(evidence: Evidence): Finding | null {
  const { failure, spec, namespaces, controllers } = evidence;
  const [namespace] = namespaces.length > 0 ? foreignIn(evidence, failure.message) : [];
  if (!namespace) return null;
  const other = ownerOf(evidence, namespace);
  const logged = controllers.flatMap(({ others }) => others).filter(({ says }) => mentions(says, namespace));
  return finding('neighbour', {
    gist: "The failure names another spec's objects",
    text: `The failure names ${quote(namespace)}, the namespace of ${describe(evidence, other)}.`,
    lines: [spec?.message.find(({ says }) => mentions(says, namespace)), logged.at(-1), logged[0], other?.failures[0]],
  });
}

function leftover(evidence: Evidence): Finding | null {
  const { controllers, start, failedAt, spec, generated, quoted } = evidence;
  const ours = new Set([
    ...generated,
    ...quoted,
    ...controllers.flatMap(({ own }) => own.flatMap(({ says }) => generatedNamesIn(says))),
  ]);
  const isInOutput = ({ file, line }: Entry): boolean =>
    spec?.output?.file === file && line >= spec.output.firstLine && line <= spec.output.lastLine;
  const byNamespace = new Map<string, Entry[]>();
  for (const entry of controllers.flatMap(({ others }) => others).sort(byTime)) {
    if (entry.time < start || (entry.file === spec?.output?.file && !isInOutput(entry))) continue;
    if (GONE.test(entry.says)) continue;
    for (const name of foreignIn(evidence, entry.says))
      byNamespace.set(name, [...(byNamespace.get(name) ?? []), entry]);
  }
  for (const [namespace, lines] of byNamespace) {
    const [other, last] = [ownerOf(evidence, namespace), lines.at(-1)];
    // A process runs one spec at a time, so what its output tells of is no spec's that still runs.
    const isOver = other ? other.end <= start + AFTERMATH : lines.every(isInOutput);
    if (!isOver || !last) continue;
    const sharing = lines.filter(({ says }) => [...ours].some((name) => mentions(says, name) && name !== namespace));
    const contending = lines.filter(({ says }) => CONTENTION.test(recordOf(says).message));
    const hasLasted = last.time > Math.max(start + AFTERMATH, (start + failedAt) / 2) && lines.length > 1;
    const isTouching = sharing.length + contending.length > 0 || other?.hasFailed || isInOutput(last);
    if (!(hasLasted && isTouching) && !sharing.some((entry) => contending.includes(entry))) continue;
    const telling = [...contending, ...sharing, last][0] ?? last;
    const object = objectIn(telling.says, namespace);
    return finding('neighbour', {
      gist: "An earlier spec's objects were still there",
      text: `${object ? quote(`${namespace}/${object}`) : `An object in ${quote(namespace)}`} was still being handled ${span(last.time - start)} into this spec; it belongs to ${describe(evidence, other)}.`,
      lines: [telling, sharing.at(-1), last, other?.failures[0]],
    });
  }
  return null;
}
