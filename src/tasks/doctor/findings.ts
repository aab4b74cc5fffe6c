import { describeError } from '../../model/errors.js';

/** A `note` is worth knowing, but stops nothing from working. */
export type Finding = { status: 'ok' | 'note' | 'failed'; what: string; mend: string | null };

export const ok = (what: string): Finding => ({ status: 'ok', what, mend: null });
export const note = (what: string, mend: string | null = null): Finding => ({ status: 'note', what, mend });
export const failed = (what: string, mend: string): Finding => ({ status: 'failed', what, mend });

/** A check that throws has failed, and must not stop the others. */
export async function attempt(check: () => Promise<Finding[]>, mend: string): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [failed(describeError(error), mend)];
  }
}
