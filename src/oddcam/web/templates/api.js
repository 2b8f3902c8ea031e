async function api(path, method = "GET", body = undefined) {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(`api/${path}`, options).catch(() => null);
  if (!answer) throw new Error("oddcam does not answer, so this page is out of date.");
  const value = await answer.json();
  if (!answer.ok) {
    const message = typeof value.detail === "string" ? value.detail : "That was not accepted.";
    throw Object.assign(new Error(message), { status: answer.status });
  }
  return value;
}

let problemOf = null;

// `job`, with any failure shown at the top of the page until it next succeeds.
function guarded(job) {
  return async (...values) => {
    try {
      await job(...values);
      if (problemOf === job) byId("problem").hidden = true;
    } catch (error) {
      problemOf = job;
      byId("problem").textContent = error.message;
      byId("problem").hidden = false;
    }
  };
}

async function keepDoing(job, seconds) {
  if (!document.hidden) await job();
  setTimeout(keepDoing, seconds * 1000, job, seconds);
}
