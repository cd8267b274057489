// The settings of the HTTP API.
import { arg } from "../value/arg.ts";
import { isDict } from "../value/value.ts";

export const apiKeys = {
  rest_cherrypy: arg
    .custom("Turns the HTTP API on, with these settings.", "a mapping", (value) =>
      isDict(value) ? (require("./rest.ts") as typeof import("./rest.ts")).readRestSettings(value) : undefined,
    )
    .optional(),
  netapi_enable_clients: arg.strings("The clients that the API takes, such as `local` and `runner`.").default([]),
  rest_timeout: arg.number("Seconds that an API request waits for a runner or a wheel function.", 0.001).default(300),
  "auth.pam.service": arg.string("The PAM service that checks logins.").default("login"),
  sharedsecret: arg.string("The password of every user under `external_auth: sharedsecret`.").optional(),
};
