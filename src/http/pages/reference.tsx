import type { Child, FC } from 'hono/jsx';
import { apiDocument } from '../api/index.js';
import { joined } from './parts/basics.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { Table } from './parts/table.js';
import { type PageContext, render } from './render.js';

/** As much of OpenAPI 3.1 as our own document uses. */
type Schema = {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  items?: Schema;
  properties?: Record<string, Schema>;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
};
type Body = { description?: string; content?: Record<string, { schema?: Schema }> };
type Operation = {
  summary?: string;
  description?: string;
  parameters?: { name: string; required?: boolean; description?: string; schema?: Schema }[];
  requestBody?: Body;
  responses?: Record<string, Body>;
};
type Route = Operation & { id: string; name: string };
type Field = { name: string; schema: Schema; description: string | undefined };

/** Descriptions mark code with backticks, and use no other Markdown. */
const Prose: FC<{ text: string | undefined }> = ({ text = '' }) => (
  <>{text.split('`').map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</>
);

const partsOf = (schema: Schema): Schema[] => schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];

function typeOf(schema: Schema): Child {
  const name = schema.$ref?.split('/').at(-1);
  if (name) return <a href={`#schema-${name}`}>{name}</a>;
  const parts = partsOf(schema).filter((part) => part.$ref ?? part.type ?? partsOf(part).length);
  if (parts.length > 0) return <>{joined(parts.map(typeOf), schema.allOf ? ' & ' : ' | ')}</>;
  if (schema.enum) return schema.enum.map(String).join(' | ');
  const nameOf = (type: string): Child => {
    if (type === 'array' && schema.items) return <>list of {typeOf(schema.items)}</>;
    return type === 'string' ? (schema.format ?? type) : type;
  };
  return <>{joined([schema.type ?? 'any'].flat().map(nameOf), ' | ')}</>;
}

/** Nested objects that have no name of their own are spelled out, as `fix.commit` or `items[].id`. */
function fieldsOf(schema: Schema, path = ''): Field[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, property]) => {
    const name = path ? `${path}.${key}` : key;
    const description = [property, ...partsOf(property)].find((part) => part.description)?.description;
    return [{ name, schema: property, description }, ...fieldsOf(property, name)];
  });
  const inItems = schema.items ? fieldsOf(schema.items, `${path}[]`) : [];
  return [...own, ...inItems, ...partsOf(schema).flatMap((part) => fieldsOf(part, path))];
}

const Fields: FC<{ of: string; fields: Field[] }> = ({ of, fields }) =>
  fields.length > 0 ? (
    <Table
      rows={fields}
      columns={[
        { heading: of, cell: ({ name }) => <code>{name}</code> },
        { heading: 'Type', cell: ({ schema }) => <p class="muted">{typeOf(schema)}</p> },
        { heading: 'Meaning', kind: 'wide', cell: ({ description }) => description && <Prose text={description} /> },
      ]}
    />
  ) : null;

function parameterFields({ parameters = [] }: Operation): Field[] {
  return parameters.map(({ name, required, description, schema = {} }) => {
    const notes = [
      description,
      required && 'Required.',
      schema.default !== undefined && `Default: \`${schema.default}\`.`,
    ];
    return { name, schema, description: notes.filter(Boolean).join(' ') };
  });
}

function bodyFields(name: string, { description, content = {} }: Body): Field[] {
  const schema = Object.values(content)[0]?.schema ?? { type: 'empty' };
  return [{ name, schema, description }, ...fieldsOf(schema).map((field) => ({ ...field, name: `.${field.name}` }))];
}

const isSuccess = ([status]: [string, Body]): boolean => status.startsWith('2');

const OtherStatuses: FC<{ responses: [string, Body][] }> = ({ responses }) => (
  <details>
    <summary>Also answers {responses.map(([status]) => status).join(', ')}</summary>
    <Fields of="Status" fields={responses.flatMap(([status, body]) => bodyFields(status, body))} />
  </details>
);

const RouteSection: FC<{ route: Route }> = ({ route }) => (
  <Section id={route.id} title={route.name} note={<Prose text={route.summary} />}>
    {route.description && (
      <p>
        <Prose text={route.description} />
      </p>
    )}
    <Fields
      of="Parameter"
      fields={[...parameterFields(route), ...(route.requestBody ? bodyFields('body', route.requestBody) : [])]}
    />
    <Fields
      of="Response"
      fields={Object.entries(route.responses ?? {})
        .filter(isSuccess)
        .flatMap(([status, body]) => bodyFields(status, body))}
    />
    <OtherStatuses responses={Object.entries(route.responses ?? {}).filter((response) => !isSuccess(response))} />
  </Section>
);

export function referencePage(c: PageContext): Promise<Response> {
  const { info, paths = {}, components } = apiDocument();
  const routes = Object.entries(paths as Record<string, Record<string, Operation>>).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]): Route => {
      const id = `${method}${path}`.replace(/\W+/g, '-').replace(/-$/, '');
      return { ...operation, id, name: `${method.toUpperCase()} ${path}` };
    }),
  );
  const schemas = Object.entries((components?.schemas ?? {}) as Record<string, Schema>);
  return render(
    c,
    <Layout title="API" area="/api">
      <Heading title="API reference">
        <span>{info.description}</span>
        <a href="/openapi.json">OpenAPI document</a>
      </Heading>
      <pre>curl '{new URL(c.req.url).origin}/v1/flakes?verdict=broken,flaky'</pre>
      <nav aria-label="Routes">
        <ul class="card padded routes">
          {routes.map(({ id, name, summary }) => (
            <li>
              <a href={`#${id}`}>
                <code>{name}</code>
              </a>
              <span>
                <Prose text={summary} />
              </span>
            </li>
          ))}
        </ul>
      </nav>
      <div class="reference">
        {routes.map((route) => (
          <RouteSection route={route} />
        ))}
        {schemas.map(([name, schema]) => (
          <Section id={`schema-${name}`} title={name} note={schema.description && <Prose text={schema.description} />}>
            {!schema.properties && <p>{typeOf(schema)}</p>}
            <Fields of="Field" fields={fieldsOf(schema)} />
          </Section>
        ))}
      </div>
    </Layout>,
  );
}
