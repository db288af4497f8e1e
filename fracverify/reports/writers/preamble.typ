#set page(paper: "a4", margin: 24mm, numbering: "1")
#set text(font: "New Computer Modern", size: 10.5pt)
#set par(spacing: .95em)
#set math.mat(delim: "[", column-gap: .9em, row-gap: .35em)
#show heading: set block(above: 1.6em, below: .9em)
#show raw.where(block: true): block.with(width: 100%, inset: 8pt, fill: luma(246))

#let tones = (proved: rgb("#0072b2"), refuted: rgb("#b84a00"), unknown: rgb("#6b6b6b"))
#let report-title(title, subtitle) = block(below: 1.6em)[#par(text(17pt, strong(title))) #par(subtitle)]
#let badge(tone, word) = box(
  fill: tones.at(tone), inset: (x: 4pt), outset: (y: 3pt), radius: 2pt, text(.9em, white, strong(word)),
)
#let claim(tone, verdict, label, body) = block(
  width: 100%, above: 1.2em, inset: (left: 10pt, y: 6pt), stroke: (left: 2.5pt + tones.at(tone)),
)[#block(sticky: true)[#verdict #h(.3em) #strong(label)] #body]
#let fit(formula) = context {
  let room = 150mm
  let ratio = calc.min(1, room / calc.max(1pt, measure(formula).width))
  if ratio < 1 { box(scale(ratio * 100%, reflow: true, formula)) } else { formula }
}
#let equations(..parts) = align(center, {
  set par(leading: 1em)
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  parts.pos().map(box).join([ #h(2em, weak: true) ])
})
#let numbered(body, number) = grid(columns: (1fr, auto), gutter: 1em, align: horizon, body, number)
#let picture(svg, caption) = block(breakable: false, below: 1.6em, width: 100%, {
  align(center, image(bytes(svg), format: "svg", width: 84%))
  text(.92em, caption)
})
#let ruled(columns, header, ..cells) = block(width: 100%, breakable: type(columns) != int or cells.pos().len() > 12 * columns, {
  set align(center)
  set text(.92em)
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  table(
    columns: columns, align: left + horizon, inset: (x: 6pt, y: 4.5pt),
    stroke: (x, y) => (top: if y > 1 { .3pt + luma(210) }),
    table.header(table.hline(stroke: .9pt), ..header.map(strong), table.hline(stroke: .5pt)),
    ..cells, table.hline(stroke: .9pt),
  )
})
