// Talking to the server. A refusal is thrown as a Refusal, which lists the problems.

export const view = document.body.dataset.view;

const PATIENCE_MS = 250;

export class Refusal extends Error {
  constructor(problems) {
    super(problems.map((problem) => problem.text).join(" "));
    this.problems = problems;
  }
}

const refusal = (text) => new Refusal([{ field: "", text }]);

export async function post(path, body) {
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw refusal("deciban is not answering. Start it again with “deciban serve”, then carry on.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  throw reply ? new Refusal(reply.problems) : refusal("deciban failed. Its terminal says why.");
}

export const request = (what, body) => post(`/${view}/${what}`, JSON.stringify(body));

export const ask = async (what, body) => (await request(what, body)).json();

// Gives a function that asks for `what` with the body of the moment. Calls made while a reply is
// awaited become one, and a reply that has been overtaken is dropped.
export function latest(what, body, show, refuse) {
  let sent = 0;
  let wanted = 0;
  let waiting = null;

  async function send() {
    const ticket = (sent = wanted);
    const asked = body();
    const timer = (waiting = setTimeout(next, PATIENCE_MS));
    let settle;
    try {
      const reply = await ask(what, asked);
      settle = () => show(reply, asked, ticket === wanted);
    } catch (error) {
      settle = () => ticket === wanted && refuse(error);
    }
    clearTimeout(timer);
    if (ticket === sent) settle();
    if (waiting === timer) next();
  }

  function next() {
    waiting = null;
    if (wanted > sent) send();
  }

  return () => {
    wanted += 1;
    if (waiting === null) send();
  };
}
