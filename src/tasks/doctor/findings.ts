import { describeError } from '../../model/errors.js';

/** A `note` is worth knowing, but stops nothing from working. */
export type Diagnostic = { status: 'ok' | 'note' | 'failed'; what: string; mend: string | null };

export const ok = (what: string): Diagnostic => ({ status: 'ok', what, mend: null });
export const note = (what: string, mend: string | null = null): Diagnostic => ({ status: 'note', what, mend });
export const failed = (what: string, mend: string): Diagnostic => ({ status: 'failed', what, mend });

/** A check that throws has failed, and must not stop the others. */
export async function attempt(check: () => Promise<Diagnostic[]>, mend: string): Promise<Diagnostic[]> {
  try {
    return await check();
  } catch (error) {
    return [failed(describeError(error), mend)];
  }
}
