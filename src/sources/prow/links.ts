import { encodePath } from '../../model/links.js';
import type { RunAddress } from '../../model/run.js';
import type { Rerun, RunLinks } from '../../model/source.js';
import type { Site } from './site.js';

const folderOf = ({ bucket, path }: RunAddress): string => encodePath(`${bucket}/${path}`);

export function fileUrl(run: RunAddress, name: string): string {
  return `https://storage.googleapis.com/${folderOf(run)}/${encodePath(name)}`;
}

export function runLinks(prow: Site['prow'], run: RunAddress): RunLinks {
  const browser = prow.artifacts_url ?? 'https://console.cloud.google.com/storage/browser';
  return {
    page: `${prow.url}/view/gs/${folderOf(run)}`,
    log: fileUrl(run, 'build-log.txt'),
    artifacts: `${browser}/${folderOf(run)}/artifacts/`,
  };
}

/** A job can write its own prowjob.json, and people paste these lines: only a plain rerun is passed on. */
export function rerun({ job }: RunAddress, command: string | null): Rerun {
  return {
    kind: 'comment',
    text: command && /^\/(?:re)?test[\w ./-]{0,200}$/.test(command) ? command : `/test ${job}`,
  };
}
