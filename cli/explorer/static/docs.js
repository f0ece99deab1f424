// The OpenAPI schema as a page, with a form to try each route.

import { byId, html } from "./dom.js";

function typeName(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" or ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" or ");
  return schema.type === "array" ? `list of ${typeName(schema.items)}` : schema.type;
}

const withCode = (text = "") => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

function route([path, { get }]) {
  const output = html("pre", { class: "scroll", tabindex: 0, hidden: "" });
  let latest = null;
  async function submit(event) {
    event.preventDefault();
    latest?.abort();
    const { signal } = (latest = new AbortController());
    const given = new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value));
    const url = given.size ? `${path}?${given}` : path;
    const show = (text, busy = false) => {
      if (signal.aborted) return;
      Object.assign(output, { textContent: `GET ${url} ${text}`, hidden: false });
      output.classList.toggle("busy", busy);
    };
    show("is waiting for its answer", true);
    try {
      const response = await fetch(`.${url}`, { signal });
      show(`→ ${response.status}\n${JSON.stringify(await response.json(), null, 2)}`);
    } catch (error) {
      show(`failed: ${error.message}`);
    }
  }
  const field = ({ name, description }) =>
    html("label", { class: "row" }, html("code", {}, name), html("input", { name }), html("span", { class: "note" }, description));
  const returns = typeName(get.responses[200].content["application/json"].schema);
  return html(
    "section",
    {},
    html("h2", { class: "mono" }, `GET ${path}`),
    html("p", {}, withCode(get.description), " Returns a ", html("a", { href: `#${returns}` }, returns), "."),
    html("form", { submit }, (get.parameters ?? []).map(field), html("button", {}, "Try it")),
    output,
  );
}

function model([name, { description, properties }]) {
  const row = ([field, schema]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row", class: "mono" }, field),
      html("td", {}, typeName(schema), " ", html("span", { class: "note" }, schema.description)),
    );
  return html(
    "section",
    { id: name },
    html("h2", {}, name),
    html("p", { class: "note" }, withCode(description)),
    html("table", {}, html("tbody", {}, Object.entries(properties).map(row))),
  );
}

const { info, paths, components } = await (await fetch("openapi.json")).json();
byId("about").textContent = info.description;
document
  .querySelector("main")
  .append(...Object.entries(paths).map(route), ...Object.entries(components.schemas).map(model));
