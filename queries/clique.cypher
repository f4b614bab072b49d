// The selected proposals of a class, with how many of the others each is linked to, and how strongly in all
// $label: the class
// A selection or a runner-up has the frames of its finished tube.
MATCH (p:Proposal {label: $label})
WHERE p.selected
OPTIONAL MATCH (p)-[s:SIMILAR]-(q:Proposal {selected: true})
WITH p, count(s) AS links, sum(s.weight) AS total
RETURN p.video AS video, p.instance AS instance, p.id AS proposal,
       coalesce(p.tube_first, p.first_frame) AS first_frame, coalesce(p.tube_last, p.last_frame) AS last_frame,
       p.pinned AS pinned, round(p.confidence, 4) AS confidence, links,
       round(coalesce(total, 0.0), 4) AS weight
ORDER BY video, instance
