// Each class with its numbers of videos, proposals, selections and SIMILAR edges
MATCH (:Video)-[shows:SHOWS]->(a:Action)
WITH a.name AS label, count(*) AS videos, sum(shows.proposals) AS proposals
OPTIONAL MATCH (p:Proposal {selected: true})
WHERE p.label = label
WITH label, videos, proposals, count(p) AS selected
OPTIONAL MATCH (p:Proposal)-[s:SIMILAR]->(:Proposal)
WHERE p.label = label
RETURN label, videos, proposals, selected, count(s) AS edges
ORDER BY label
