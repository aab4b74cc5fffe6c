import { summarizeBaselines } from '../../src/explain/history/baselines.js';
import { explainRun } from '../../src/explain/index.js';
import { extractText } from '../../src/extract/index.js';
import type { Explanation } from '../../src/model/explanation.js';
import type { Pull } from '../../src/model/run.js';
import { SPEC, specLogs } from '../support/spec-logs.js';

export type Files = Record<string, string | string[] | Uint8Array>;

type Options = {
  budget?: number;
  chunk?: number;
  open?: (name: string) => void;
  /** The files of passing runs, on merged code unless `pulls` says otherwise. */
  baselines?: Files[];
  pulls?: Pull[];
  /** The start of the failure's name. */
  test?: string;
};

export const bytesOf = (content: Files[string]) =>
  Buffer.from(Array.isArray(content) ? `${content.join('\n')}\n` : content);

export const claimsOf = ({ findings }: Pick<Explanation, 'findings'>) =>
  findings.filter(({ kind }) => kind !== 'excerpt');

function folderOf(files: Files, { chunk = 1 << 16, open }: Options) {
  const contents = new Map(Object.entries(files).map(([name, content]) => [name, bytesOf(content)]));
  async function* chunks(bytes: Buffer) {
    for (let at = 0; at < bytes.length; at += chunk) yield bytes.subarray(at, at + chunk);
  }
  return {
    files: [...contents].map(([name, { length }]) => ({ name, size: length })),
    async open(name: string) {
      open?.(name);
      return chunks(contents.get(name) as Buffer);
    },
  };
}

/** Explains `SPEC` in a run with these files, and by default a build log in which it times out. */
export async function explained(given: Files, options: Options = {}) {
  const { budget = 1e9, baselines = [], pulls = [], test = SPEC } = options;
  const files = { 'build-log.txt': specLogs().spec(), ...given };
  const { failures, jobError } = extractText(String(bytesOf(files['build-log.txt'])));
  const failed = [...failures, { name: 'The job', message: jobError?.message ?? '' }];
  const passing = baselines.map((_, index) => ({ run: { job: '', build: '', bucket: '', path: `${index}`, pulls } }));
  const { explanations, bytesRead } = await explainRun(
    failed.filter(({ name }) => name.startsWith(test)),
    folderOf(files, options),
    {
      near: 0,
      budget,
      baselines: (reading) =>
        summarizeBaselines(reading, [passing], {
          open: async ({ path }) => folderOf(baselines[Number(path)], options),
        }),
    },
  );
  return { ...explanations[0], bytesRead };
}
