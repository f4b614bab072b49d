// The selections that agree least with their class
// $limit = 20: how many rows
// Agreement is the mean weight to the first selections of the videos that this one was compared with.
MATCH (p:Proposal {selected: true})-[:IN]->(v:Video)
OPTIONAL MATCH (v)-[c:COMPARED]-(:Video)
WHERE c.label = p.label
WITH p, count(c) AS partners
OPTIONAL MATCH (p)-[s:SIMILAR]-(q:Proposal {instance: 1})
WITH p, partners, sum(s.weight) AS total
RETURN p.video AS video, p.label AS label, p.instance AS instance, partners,
       round(coalesce(total, 0.0) / CASE WHEN partners > 0 THEN partners ELSE 1 END, 4) AS agreement,
       round(p.confidence, 4) AS confidence
ORDER BY agreement, video, label, instance
LIMIT $limit
