import { type CompletionContext, autocompletion, startCompletion } from "@codemirror/autocomplete";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { sparql } from "@codemirror/legacy-modes/mode/sparql";
import { Prec } from "@codemirror/state";
import { keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { EditorView, minimalSetup } from "codemirror";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

import { type Term, WORD, completions } from "./completion";

interface Props {
  text: string;
  terms: Term[];
  onChange: (text: string) => void;
  onRun: (text: string) => void;
}

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.standard(tags.variableName)], color: "var(--info)", fontWeight: "600" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.atom, color: "var(--accent)" },
  { tag: tags.local(tags.variableName), color: "var(--warn)" },
  { tag: tags.comment, color: "var(--muted)" },
]);
const THEME = EditorView.theme({
  "&": { border: "1px solid var(--line)", borderRadius: "7px" },
  "&.cm-focused": { outline: "2px solid var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontSize: "13px", lineHeight: "1.6" },
  ".cm-content": { minHeight: "180px" },
  ".cm-cursor": { borderColor: "var(--text)" },
  ".cm-selectionBackground": { background: "var(--accent-soft) !important" },
  ".cm-gutters": {
    border: "0",
    borderRadius: "7px 0 0 7px",
    background: "var(--sunken)",
    color: "var(--muted)",
  },
  ".cm-tooltip": { border: "1px solid var(--line)", background: "var(--surface)", color: "var(--text)" },
});

// Left to replace coloured text, the browser adds a style attribute, which the security policy refuses.
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, editor) {
    if (!/^(insertText|deleteContent)/.test(inputType)) return false;
    let { from, to } = editor.state.selection.main;
    // The editor hears of a new selection a moment after the browser has made it.
    const chosen = document.getSelection();
    if (from === to && chosen && !chosen.isCollapsed) {
      const range = chosen.getRangeAt(0);
      from = editor.posAtDOM(range.startContainer, range.startOffset);
      to = editor.posAtDOM(range.endContainer, range.endOffset);
    }
    if (from === to) return false;
    const insert = editor.state.toText(data ?? "");
    editor.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: data ? "input.type" : "delete",
      scrollIntoView: true,
    });
    return true;
  },
});

export function Editor({ text, terms, onChange, onRun }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);
  const complete = useEffectEvent((context: CompletionContext) => {
    const typed = context.matchBefore(WORD);
    const { doc } = context.state;
    // Not in a comment, a string or an IRI.
    const before = doc
      .sliceString(doc.lineAt(context.pos).from, context.pos)
      .replace(/"[^"]*"|<[^\s>]*>/g, "");
    if (!typed || /[#"]|<[a-z]\S*$/.test(before)) return null;
    const found = completions(typed.text, doc.sliceString(0, typed.from) + doc.sliceString(typed.to), terms);
    // A word that is whole leaves Enter to start a line.
    if (found.some(({ term }) => term.toLowerCase() === typed.text.toLowerCase()) && !context.explicit)
      return null;
    const options = found.map(({ term, kind, definition }) => ({
      label: term,
      detail: kind,
      info: definition,
    }));
    return { from: typed.from, options };
  });

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: host.current as HTMLElement,
      extensions: [
        minimalSetup,
        lineNumbers(),
        StreamLanguage.define(sparql),
        syntaxHighlighting(COLOURS),
        autocompletion({ override: [(context) => complete(context)], icons: false }),
        Prec.highest(
          keymap.of([{ key: "Mod-Enter", run: ({ state }) => (run(state.doc.toString()), true) }]),
        ),
        THEME,
        TYPING_OVER,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "SPARQL query" }),
        EditorView.cspNonce.of(
          document.querySelector("meta[name=style-nonce]")?.getAttribute("content") ?? "",
        ),
        EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  // Any later, and it would undo a key that was typed since this text.
  useLayoutEffect(() => {
    const editor = view.current;
    if (editor && editor.state.doc.toString() !== text)
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text } });
  }, [text]);

  // A term may have been begun before the vocabulary came.
  const hasTerms = terms.length > 0;
  useEffect(() => {
    if (hasTerms && view.current?.hasFocus) startCompletion(view.current);
  }, [hasTerms]);

  return <div ref={host} />;
}
