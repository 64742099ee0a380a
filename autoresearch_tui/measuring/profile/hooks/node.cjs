// Profiles each Node process that the benchmark starts. Node 20 refuses --cpu-prof in NODE_OPTIONS.
const { writeFileSync } = require("fs");
const { Session } = require("inspector");
const { threadId } = require("worker_threads");

const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");
process.on("exit", () => {
  session.post("Profiler.stop", (error, result) => {
    if (!error) writeFileSync(`${__dirname}/${process.pid}-${threadId}.cpuprofile`, JSON.stringify(result.profile));
  });
});
