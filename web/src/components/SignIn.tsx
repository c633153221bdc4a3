import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { signIn } from "../api/client";
import { Notice } from "./Notice";
import { explainRefusal, Problem, TokenField } from "./TokenField";

export function SignIn({ onSignedIn }: { onSignedIn: () => void }): JSX.Element {
  const [token, setToken] = useState("");
  const [problem, setProblem] = useState<string>();
  const submit = (event: Event): void => {
    event.preventDefault();
    signIn(token).then(onSignedIn, (error) => setProblem(explainRefusal(error)));
  };
  return (
    <Notice title="These results need a token">
      <form class="sign-in" onSubmit={submit}>
        <TokenField value={token} hint="The server's TORCHGAUGE_READ_TOKEN" onChange={setToken} />
        <Problem text={problem} />
        <button type="submit" class="button primary">
          Show the results
        </button>
      </form>
    </Notice>
  );
}
