import { withoutRepeats } from '../explain/history/recurrence.js';
import { flakeExplanation, runExplanation } from '../http/api/schemas/explanations.js';
import { run } from '../http/api/schemas/runs.js';
import { isBuildId, isFlakeName } from '../model/typed-names.js';
import { type Ask, UnknownToServiceError } from './ask.js';
import { explanationReport, historyReport } from './explain-report.js';

/** What the service has found, or else the URL of the run to read. */
type Stored = { json: string; text: string } | { url: string };

async function askFlake(ask: Ask, name: string): Promise<Stored> {
  const { value, json } = await ask(flakeExplanation, `/v1/flakes/${encodeURIComponent(name)}/explanation`);
  const reports = withoutRepeats(value.failures, (each) => each.findings).map(({ failure, findings }) =>
    explanationReport(`${failure.run.job} ${failure.run.build}`, { ...failure, findings }),
  );
  return { json, text: [historyReport(value), ...reports].join('\n\n') };
}

async function askRun(ask: Ask, name: string, afresh: boolean): Promise<Stored> {
  const { id, links } = (await ask(run, `/v1/runs/${encodeURIComponent(name)}`)).value;
  const { value, json } = await ask(runExplanation, `/v1/runs/${id}/explanation`);
  if (afresh || value.failures.length === 0) return { url: links.spyglass };
  const reports = value.failures.map((each, index) => explanationReport(`${index + 1}. ${each.name}`, each));
  return { json, text: reports.join('\n\n') };
}

/** Of a flake or a run. Up to 16 digits can be either. `afresh`: the run is to be read again in any case. */
export async function askExplanation(ask: Ask, name: string, afresh: boolean): Promise<Stored> {
  if (!isFlakeName(name)) return askRun(ask, name, afresh);
  return askFlake(ask, name).catch((error: unknown) => {
    if (error instanceof UnknownToServiceError && isBuildId(name)) return askRun(ask, name, afresh);
    throw error;
  });
}
