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
  sharedsecret: arg.string("The password of every user under `external_auth: sharedsecret`.").optional(),
};
