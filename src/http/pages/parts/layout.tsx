import type { Child, FC, PropsWithChildren } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import { ICON_PATH, STYLESHEET_PATH } from '../assets/index.js';
import { FEED_PATH, type Query, withQuery } from '../paths.js';

const AREAS = [
  ['/', 'Today'],
  ['/report', 'Week'],
  ['/flakes', 'Flakes'],
  ['/failures', 'Failures'],
  ['/tests', 'Tests'],
  ['/jobs', 'Jobs'],
  ['/runs', 'Runs'],
  ['/api', 'API'],
] as const;

export type Area = (typeof AREAS)[number][0];

type LayoutProps = {
  title: string;
  /** The part of the navigation that the page belongs to. */
  area?: Area;
  /** The repository and the branch that links keep. By default those of the address. */
  scope?: Query;
  searched?: string | undefined;
  /** The API's route for the same data. */
  json?: string;
};

/** A chosen repository and branch stay chosen from one list to the next. */
const Navigation: FC<{ area: Area | undefined; scope: Query }> = ({ area, scope }) => (
  <nav aria-label="Main">
    {AREAS.map(([path, name]) => (
      <a href={withQuery(path, scope)} aria-current={path === area ? 'true' : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

/** A page outside the areas may be the error about that very choice. */
function useScope(area: Area | undefined): Query {
  const { repo, branch } = area ? useRequestContext().req.query() : {};
  return { repo, branch };
}

/** It posts, since a pasted log does not fit in a URL. */
const SearchBox: FC<{ text: string | undefined }> = ({ text }) => (
  <search>
    <form method="post" action="/search">
      <input
        type="search"
        name="q"
        value={text}
        aria-label="Search for a test, an error, a PR, a Prow URL or a pasted log"
        placeholder="Test, error, PR, URL or log"
        autocomplete="off"
        spellcheck={false}
      />
      <button type="submit">Search</button>
    </form>
  </search>
);

export const Layout: FC<PropsWithChildren<LayoutProps>> = ({
  title,
  area,
  scope = useScope(area),
  searched,
  json,
  children,
}) => (
  <html lang="en">
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{`${title} · Flakehound`}</title>
      <link rel="stylesheet" href={STYLESHEET_PATH} />
      <link rel="icon" href={ICON_PATH} type="image/svg+xml" />
      <link rel="alternate" href={withQuery(FEED_PATH, scope)} type="application/atom+xml" title="Flakehound" />
    </head>
    <body>
      <a class="skip" href="#content">
        Skip to content
      </a>
      <header class="masthead">
        <a class="brand" href="/">
          <img src={ICON_PATH} alt="" width="22" height="22" />
          Flakehound
        </a>
        <Navigation area={area} scope={scope} />
        <SearchBox text={searched} />
      </header>
      <main id="content" tabindex={-1}>
        {children}
      </main>
      <footer>
        <span>Times are in UTC.</span> {json && <a href={json}>This page as JSON</a>}{' '}
        <a href={withQuery(FEED_PATH, scope)}>Atom feed of what is broken, filed, back or fixed</a>
      </footer>
    </body>
  </html>
);

/** `children` stand in a line under the title. */
export const Heading: FC<PropsWithChildren<{ eyebrow?: Child; title: Child }>> = ({ eyebrow, title, children }) => (
  <header class="heading">
    {eyebrow && <p class="eyebrow">{eyebrow}</p>}
    <h1>{title}</h1>
    {children && <p class="meta">{children}</p>}
  </header>
);

type SectionProps = { id: string; title: Child; note?: Child; more?: { href: string; text: string } | false };

export const Section: FC<PropsWithChildren<SectionProps>> = ({ id, title, note, more, children }) => (
  <section id={id} aria-labelledby={`${id}-title`}>
    <header>
      <h2 id={`${id}-title`}>{title}</h2>
      {note && <p>{note}</p>}
      {more && <a href={more.href}>{more.text}</a>}
    </header>
    {children}
  </section>
);
