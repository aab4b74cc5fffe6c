import type { Finding } from '../../model/explanation.js';
import { count } from '../../model/phrases.js';
import { arrivalOf } from '../awaited.js';
import { type Evidence, finding, span } from '../evidence.js';
import { CONFLICT } from '../names.js';
import { quote } from '../quoting.js';
import type { SpecRun } from '../spec-runs.js';
import { timeoutIn } from '../target.js';

const POLLED = /Timed out after|Failed after|Eventually|Consistently|Told to stop trying|Context was cancelled/;
/** Gomega's words for comparing a value. An error is seldom cured by asking again. */
const COMPARED = /^Expected\n\s+<(?!\*?\w*\.?\w*[Ee]rror)[\s\S]*^(?:not )?to (?:equal|be|have|contain|consist|match)/m;
const FAR_LESS = 4;
const LEAST_PEERS = 3;

/** How the spec asked: once, without a retry on conflict, or with far less patience than its suite. Needs no artifacts. */
export function assertion(evidence: Evidence): Finding | null {
  const { failure, spec, specs, waited, mark, failedAt } = evidence;
  const opening = spec?.message[0];
  if (CONFLICT.test(failure.message)) {
    return finding('assertion', {
      gist: 'An update hit a conflict',
      text: `An update was refused because the object had changed since it was read, and ${waited === null ? 'was not tried again' : 'was still refused when the wait ended'}.`,
      lines: [spec?.message.find(({ says }) => CONFLICT.test(says)), mark],
      focus: CONFLICT,
    });
  }
  if (!POLLED.test(failure.message) && COMPARED.test(failure.message)) {
    const arrival = arrivalOf(evidence);
    const after = arrival ? `; ${quote(arrival.state)} was logged ${span(arrival.entry.time - failedAt)} later` : '';
    return finding('assertion', {
      gist: 'The assertion did not poll',
      text: `The assertion looked once and did not poll${after}.`,
      lines: [arrival?.entry, opening, mark],
    });
  }
  if (waited === null) return null;
  const peers = specs.filter((other) => other !== spec).flatMap((other) => longestWait(other) ?? []);
  const patient = peers.filter((wait) => wait >= FAR_LESS * waited);
  if (patient.length < Math.max(LEAST_PEERS, peers.length / 4)) return null;
  return finding('assertion', {
    gist: 'The spec waited far less than others of its suite',
    text: `It waited ${span(waited)}, while ${count(patient.length, 'other spec')} of this run each spent ${span(Math.min(...patient))} or more on one step.`,
    milliseconds: waited,
    lines: [opening, mark],
  });
}

function longestWait({ steps, message }: SpecRun): number | null {
  const pauses = steps.map(({ time }, index) => (steps[index + 1]?.time ?? Number.NaN) - time).filter(Number.isFinite);
  return timeoutIn(message[0]?.says ?? '') ?? (pauses.length > 0 ? Math.max(...pauses) : null);
}
