// This thread's own inspector. It answers at once, and tells of a new script before that runs.
const { Session } = require("node:inspector");

const session = new Session();
session.connect();

function post(method, parameters) {
  let outcome = { error: new Error(`${method} gave no answer`) };
  session.post(method, parameters, (error, result) => (outcome = { error, result }));
  if (outcome.error) throw outcome.error;
  return outcome.result;
}

module.exports = { post, session };
