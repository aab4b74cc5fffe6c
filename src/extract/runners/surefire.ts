import { type Runner, type TestTitle, under } from './runner.js';

const LEVEL = /(?:(?:\[(?:INFO|WARNING|ERROR)\]|Error:|Warning:) +)?/.source;
const COUNTS = /Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+/.source;
const line = (pattern: string): RegExp => new RegExp(`^${LEVEL}${pattern}`);

/** `org.shop.CartTest.pays(int)[2]`, or `pays(org.shop.CartTest)` before Surefire 3. A class alone has failed in its set-up. */
function testOf(title: string, suiteAbove: string | null): TestTitle {
  const [, method, inClass] = /^(.+)\(((?:[a-z_]\w*\.)+[A-Z][\w$]*)\)$/.exec(title) ?? [];
  if (method && inClass) return { name: method.replace(`${inClass}.`, ''), suite: inClass };
  const [, suite, name] = /^((?:[a-z_]\w*\.)*[A-Z][\w$]*)(?:\.(.+))?$/.exec(title) ?? [];
  const isClass = suite && (name !== undefined || suite.includes('.') || suite === suiteAbove);
  return isClass ? { name: name && name !== 'null' ? name : suite, suite } : { name: title };
}

export const surefire: Runner = {
  name: 'Maven Surefire',
  signs: [
    { line: line('T E S T S$'), is: 'start' },
    { line: line(`${COUNTS}(?:, Flakes: \\d+)?$`), is: 'tally' },
    { line: line(`${COUNTS}, Time elapsed: .*?(?: in (?<suite>\\S+))?$`), is: 'section' },
    {
      line: /^(?:\[ERROR\]|Error:) +(?!Tests run: )(?<name>\S.*?) +(?:-- )?Time elapsed: (?<seconds>[\d.,]+) s +<<< (?:FAILURE|ERROR)!$/,
      is: 'failed',
      text: 'below',
    },
  ],
  hint: /^(?:\[ERROR\]|Error:) +(?:Failures|Errors):$/,
  rules: [
    {
      line: /^(?!\[|Error: |Tests run: )(?<name>\S.*?) +(?:-- )?Time elapsed: [\d.,]+ s(?:ec)? +<<< \w+!$/,
      is: 'failed',
      text: 'below',
    },
    { line: line('(?:Results ?|Failures|Errors|Flakes):$'), is: 'section' },
    { line: line('Run (?<attempt>\\d+): '), is: 'mentioned' },
    { line: /^(?:\[WARNING\]|Warning:) +(?<name>[\w.]*[A-Z][\w$]*\.\w.*)/, is: 'flaked', when: under(/Flakes:$/) },
    { line: line('(?<name>(?:[a-z_]\\w*\\.)+[A-Z][\\w$]*\\.\\w[^:]*)$'), is: 'mentioned', when: under(/s:$/) },
    {
      line: /^(?:\[ERROR\]|Error:) {3,}(?<suite>[A-Z][\w$]*)(?:>[\w$]+)?\.(?<name>\w+)(?::\d+\S*)? (?:» )?(?<text>.+)/,
      is: 'failed',
      text: 'below',
      when: under(/(?:Failures|Errors):$/),
      isFallback: true,
    },
    { line: /^(?:\[(?:INFO|WARNING|ERROR)\](?: (?!Tests run: |T E S|.*<<< )|$)|Running \S+$)/, is: 'end' },
  ],
  testOf,
};
