import type { IssuesConfig } from '../config/config.js';
import type { Verdict } from '../model/judgement.js';

/** An issue of ours. `isRecent`: opened in the last day. Its flake has no failures once a rule ignores them. */
export type OpenedIssue = { isOpen: boolean; isRecent: boolean; openedAs: Verdict | null; hasFailures: boolean };

export const justOpened = (as: Verdict): OpenedIssue => ({
  isOpen: true,
  isRecent: true,
  openedAs: as,
  hasFailures: true,
});

/** Breakages have a daily allowance of their own, so that neither kind keeps the other out. `max_open` holds none. */
export function whyHeld(
  verdict: Verdict,
  opened: readonly OpenedIssue[],
  { max_open, max_per_day }: Pick<IssuesConfig, 'max_open' | 'max_per_day'>,
): string | null {
  const isBreakage = verdict === 'broken';
  const open = opened.filter(({ isOpen, hasFailures }) => isOpen && hasFailures);
  if (!isBreakage && open.length >= max_open) return `Held until an issue closes: max_open is ${max_open}.`;
  const today = opened.filter(({ isRecent, openedAs }) => isRecent && (openedAs === 'broken') === isBreakage);
  if (today.length < max_per_day) return null;
  return `Held for another day: max_per_day is ${max_per_day}${isBreakage ? ', for breakages too' : ''}.`;
}
