import { z } from 'zod';
import { InputError } from '../../model/errors.js';
import { parseRunPath } from './layout.js';
import { parseRunHint } from './urls.js';

/** The run that an event hints at, or why it hints at none. */
type EventHint = { url: string } | { ignored: string };

const status = z.object({ state: z.string(), target_url: z.string().nullish() });
const push = z.object({
  message: z.object({ data: z.string().nullish(), attributes: z.record(z.string(), z.string()).nullish() }),
});
const notification = z.object({ eventType: z.string(), bucketId: z.string(), objectId: z.string() });
const report = z.object({ status: z.string(), url: z.string().nullish(), gcs_path: z.string().nullish() });

const FINAL_STATES = ['success', 'failure', 'error', 'aborted'];
const UNFINISHED = { ignored: 'the run has not finished' };

function validate<Shape>(schema: z.ZodType<Shape>, value: unknown, what: string): Shape {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${z.core.toDotPath(path) || 'body'}: ${message}`);
  throw new InputError(`${what} is malformed: ${faults.slice(0, 3).join('; ')}`);
}

/** Other CI systems and Prow's own plugins post statuses too, so a foreign URL is no error. */
function hintAt(url: string | null | undefined): EventHint {
  if (!url) return { ignored: 'the event has no URL of a run' };
  try {
    parseRunHint(url);
    return { url };
  } catch (error) {
    if (error instanceof InputError) return { ignored: error.message };
    throw error;
  }
}

/** A GitHub `status` event. */
export function runUrlOfStatus(payload: unknown): EventHint {
  const { state, target_url } = validate(status, payload, 'the status event');
  return FINAL_STATES.includes(state) ? hintAt(target_url) : UNFINISHED;
}

function decodeData(data: string): unknown {
  try {
    return JSON.parse(Buffer.from(data, 'base64').toString());
  } catch {
    throw new InputError("the Pub/Sub message's data is not base64-encoded JSON");
  }
}

/** A Pub/Sub push, from Prow's reporter or from the bucket's notifications. */
export function runUrlOfPubsub(body: unknown): EventHint {
  const { data, attributes } = validate(push, body, 'the Pub/Sub push').message;
  if (attributes?.eventType) {
    const { eventType, bucketId, objectId } = validate(notification, attributes, 'the bucket notification');
    const run = parseRunPath(objectId);
    // The steps of an OpenShift job nest a finished.json of their own.
    if (eventType === 'OBJECT_FINALIZE' && run?.file === 'finished.json') return hintAt(`gs://${bucketId}/${run.path}`);
    return { ignored: "the notification is not of a run's new finished.json" };
  }
  const { status: state, gcs_path, url } = validate(report, decodeData(data ?? ''), "Prow's report");
  return FINAL_STATES.includes(state) ? hintAt(gcs_path || url) : UNFINISHED;
}
