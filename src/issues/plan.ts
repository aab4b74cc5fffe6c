import type { IssueDecision, Regrouping, Situation } from './actions.js';
import { justOpened, type OpenedIssue, whyHeld } from './caps.js';
import { decide } from './lifecycle.js';

/** All that the plan needs of one flake. */
export type FlakeToPlan = {
  situation: Situation;
  regrouping: Regrouping | null;
  /** Why nothing can be done for it now. It takes no place under the caps. */
  obstacle: string | null;
};

export type Action = IssueDecision | Regrouping | { action: 'hold'; reason: string; supersedes: number | null };

export type Step<Flake> = { flake: Flake; action: Action };

/** An edit that only refreshes figures. */
export const isRoutine = (action: Action): boolean => action.action === 'update' && action.from === null;

/** One flake's duplicate or split can change another's verdict, and a closing makes room under the caps. */
function turnOf(action: Action): number {
  if (action.action === 'merge' || action.action === 'unmerge' || action.action === 'split') return 0;
  if (action.action === 'open' || action.action === 'hold') return 2;
  return action.action === 'none' || isRoutine(action) ? 3 : 1;
}

function actionFor({ situation, regrouping, obstacle }: FlakeToPlan): Action {
  const action = regrouping ?? decide(situation);
  if (obstacle === null || action.action === 'none') return action;
  return action.action === 'open'
    ? { ...action, action: 'hold', reason: obstacle }
    : { action: 'none', reason: obstacle };
}

/** The next action for each flake, in the order in which they are to be taken: within a turn, the worst first. */
export function planActions<Flake extends FlakeToPlan>(
  flakes: readonly Flake[],
  alreadyOpened: readonly OpenedIssue[],
): Step<Flake>[] {
  const opened = [...alreadyOpened];
  return flakes
    .toSorted(
      ({ situation: { judgement: a } }, { situation: { judgement: b } }) =>
        b.rank - a.rank || a.firstSeen - b.firstSeen,
    )
    .map((flake): Step<Flake> => {
      const action = actionFor(flake);
      if (action.action !== 'open') return { flake, action };
      const { judgement, config } = flake.situation;
      const held = whyHeld(judgement.verdict, opened, config);
      if (held) return { flake, action: { ...action, action: 'hold', reason: held } };
      opened.push(justOpened(judgement.verdict));
      return { flake, action };
    })
    .sort((a, b) => turnOf(a.action) - turnOf(b.action));
}
