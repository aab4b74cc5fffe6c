import { InputError } from '../../model/errors.js';
import { urlOfRun } from '../../views/names.js';
import { refusal } from '../problem.js';
import { operation } from './operation.js';
import { parseParameters } from './parameters.js';
import { linksTo } from './present.js';
import { acceptedRun, runRequest } from './schemas/runs.js';

export const submitRun = operation({
  id: 'submitRun',
  tag: 'Runs',
  summary: 'Have a run ingested',
  description: 'A run that was ingested or abandoned before is read again. Follow `links.self` for its state.',
  path: '/v1/runs',
  body: { mediaType: 'application/json', schema: runRequest, maxBytes: 16 * 1024 },
  writes: true,
  result: acceptedRun,
  async answer({ c, context, site }) {
    const json: unknown = await c.req.json().catch(() => {
      throw refusal(400, 'body: is not valid JSON', { parameter: 'body' });
    });
    const url = await urlOfRun(context, parseParameters(runRequest, json).url, 'url');
    const run = await c.env.accept(url, { again: true }).catch((error: unknown) => {
      throw error instanceof InputError ? refusal(400, `url: ${error.message}`, { parameter: 'url' }) : error;
    });
    const links = linksTo(site, 'runs', run.id);
    c.header('location', links.self);
    return { ...run, links };
  },
});
