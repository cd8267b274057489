// The name and its mark.
export function Brand() {
  return (
    <span class="brand">
      <img src="/saltbox/icon.svg" alt="" width="20" height="20" />
      saltbox
    </span>
  );
}
