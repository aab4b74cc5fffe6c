import type { FC } from 'hono/jsx';
import type { Judgement } from '../../../model/judgement.js';
import { DAY, type Instant } from '../../../model/time.js';
import { count, date, month, number } from '../format.js';

type Days = Judgement['byDay'];

/** One failure on a quiet chart should not fill its height. */
const LEAST_SCALE = 3;

const scaleOf = (days: Days): number => Math.max(LEAST_SCALE, ...days.map(({ failures }) => failures));

function describeDay({ day, failures, executions }: Days[number]): string {
  return `${date(Date.parse(day))}: ${executions > 0 ? `${number(failures)} of ${number(executions)} failed` : 'did not run'}`;
}

/** A day with no failure is a stub: green if the test ran, grey if not. */
function barClass({ failures, executions }: Days[number]): string {
  if (failures > 0) return 'failed';
  return executions > 0 ? 'passed' : 'idle';
}

const SPARK = { step: 7, bar: 5, height: 26, stub: 2 };

export const Sparkline: FC<{ days: Days }> = ({ days }) => {
  const scale = scaleOf(days);
  const label = `Failures a day over ${count(days.length, 'day')}: ${days.map(({ failures }) => failures).join(', ')}`;
  return (
    <svg class="chart spark" role="img" aria-label={label} width={days.length * SPARK.step} height={SPARK.height}>
      {days.map((day, index) => {
        const height = SPARK.stub + Math.ceil((day.failures / scale) * (SPARK.height - SPARK.stub));
        return (
          <rect
            class={barClass(day)}
            x={index * SPARK.step}
            y={SPARK.height - height}
            width={SPARK.bar}
            height={height}
            rx="1"
          />
        );
      })}
    </svg>
  );
};

export type Mark = { at: Instant; label: string; tone: 'good' | 'bad' };

/** `withPasses` stacks passes on the failures. That suits a job; a flake's few failures would vanish under them. */
type DayChartProps = { days: Days; marks?: Mark[]; withPasses?: boolean };

const CHART = { markLine: 16, labelRoom: 22, bars: 84, stub: 3, axis: 36 };

/** Widths are percentages and there is no viewBox, so that text keeps its size on a phone. */
export const DayChart: FC<DayChartProps> = ({ days, marks = [], withPasses = false }) => {
  const start = Date.parse(days[0]?.day ?? '');
  // What came before the first day stands at the edge, with its date.
  const shown = marks.filter(({ at }) => at < start + days.length * DAY);
  const scale = withPasses ? Math.max(1, ...days.map(({ executions }) => executions)) : scaleOf(days);
  const heightOf = (runs: number): number => CHART.stub + Math.ceil((runs / scale) * (CHART.bars - CHART.stub));
  const baseline = shown.length * CHART.markLine + CHART.labelRoom + CHART.bars;
  const across = (place: number): string => `${((place / days.length) * 100).toFixed(2)}%`;
  const label = [...days.map(describeDay), ...shown.map(({ label, at }) => `${label} on ${date(at)}`)].join('; ');
  return (
    <svg class="chart" role="img" aria-label={label} width="100%" height={baseline + CHART.axis}>
      {shown.map(({ at, label, tone }, index) => {
        const place = Math.max(at - start, 0) / DAY;
        const toLeft = place > days.length / 2;
        const top = index * CHART.markLine;
        return (
          <g class={`mark ${tone}`}>
            <line x1={across(place)} x2={across(place)} y1={top} y2={baseline} />
            <text x={across(place)} dx={toLeft ? -6 : 6} y={top + 11} text-anchor={toLeft ? 'end' : 'start'}>
              {at < start ? `← ${label} on ${date(at)}` : label}
            </text>
          </g>
        );
      })}
      {days.map((day, index) => {
        const bar = (kind: string, runs: number) => (
          <rect
            class={kind}
            x={across(index + 0.2)}
            y={baseline - heightOf(runs)}
            width={across(0.6)}
            height={heightOf(runs)}
            rx="2"
          />
        );
        const at = Date.parse(day.day);
        const dayOfMonth = new Date(at).getUTCDate();
        const middle = across(index + 0.5);
        return (
          <g text-anchor="middle">
            <title>{describeDay(day)}</title>
            {withPasses && day.executions > 0 && bar('total', day.executions)}
            {bar(barClass(day), day.failures)}
            {day.failures > 0 && (
              <text class="amount" x={middle} y={baseline - heightOf(day.failures) - 5}>
                {day.failures}
              </text>
            )}
            <text x={middle} y={baseline + 17}>
              {dayOfMonth}
            </text>
            {(index === 0 || dayOfMonth === 1) && (
              <text x={middle} y={baseline + 32}>
                {month(at)}
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
};
